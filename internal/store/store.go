// Package store keeps the audit log in ClickHouse: it writes the hash-chained
// rows, answers queries and verifies what is stored.
package store

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Options configure Open.
type Options struct {
	// DSN is clickhouse://USER@HOST:PORT/DATABASE. Password and TLS, when set, override it.
	DSN, Password string
	TLS           *tls.Config
	// Retention is how long rows are kept, rounded up to whole days of arrival. Zero is forever.
	Retention time.Duration
	// Signer is needed by Follow and Export.
	Signer ed25519.PrivateKey
	// PublicKeys are the current key and earlier ones.
	PublicKeys []ed25519.PublicKey
	// Cluster names a ClickHouse cluster of one shard, on which to create replicated tables.
	Cluster string
	// NoSync lets ClickHouse acknowledge rows before they are on disk.
	NoSync bool
	// OnCheckpoint is given the newest checkpoint, and again if it fails. When it is slow, some are skipped.
	OnCheckpoint func(ctx context.Context, signedJSON []byte) error
	Log          *slog.Logger
}

// Store is safe for concurrent use.
type Store struct {
	options Options
	client  clickhouse.Options
	conn    clickhouse.Conn
	log     *slog.Logger

	now func() time.Time
	// uptime never jumps.
	uptime          func() time.Duration
	checkpointEvery time.Duration
	trickleWait     time.Duration
	signingWait     time.Duration
}

// ClickHouse's error codes.
const (
	unknownTable    = 60
	unknownDatabase = 81
	accessDenied    = 497
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	// passwordSpills matches an unescaped password that ends the host early.
	passwordSpills = regexp.MustCompile(`://[^/?#@]*[/?#].*@`)
)

// Open checks the options. It does not connect.
func Open(options Options) (*Store, error) {
	// The parser's own errors, and the parts of a DSN that was split wrongly, could show the password.
	client, err := clickhouse.ParseDSN(options.DSN)
	if err != nil || passwordSpills.MatchString(options.DSN) && client.Auth.Username == "" || !plainName.MatchString(cmp.Or(client.Auth.Database, "whoasked")) {
		return nil, errors.New("clickhouse.dsn must look like clickhouse://USER@HOST:9000/DATABASE?secure=true, with any special characters percent-escaped")
	}
	switch {
	case client.Protocol != clickhouse.Native:
		return nil, errors.New("clickhouse.dsn must use the native protocol: clickhouse://, usually port 9000, or 9440 with secure=true")
	case options.Cluster != "" && !plainName.MatchString(options.Cluster):
		return nil, errors.New(`the name of the ClickHouse cluster may have only letters, digits, "_" and "-"`)
	case options.Signer != nil && len(options.Signer) != ed25519.PrivateKeySize:
		return nil, errors.New("the signing key is not an Ed25519 key")
	}
	client.Auth.Database = cmp.Or(client.Auth.Database, "whoasked")
	client.Auth.Password = cmp.Or(options.Password, client.Auth.Password)
	client.TLS = cmp.Or(options.TLS, client.TLS)
	client.DialTimeout = cmp.Or(client.DialTimeout, 10*time.Second)
	if client.TLS == nil {
		client.DialContext = dialPolitely(client.DialTimeout)
	}
	client.MaxOpenConns = max(client.MaxOpenConns, 16)
	// A store that only reads changes no setting, since a readonly user may not.
	if options.Signer != nil {
		// ClickHouse Cloud has replicas without a cluster's name, and one that lags would hide rows from an erasure.
		client.Settings["async_insert"], client.Settings["select_sequential_consistency"] = 0, 1
		if options.Cluster != "" {
			maps.Copy(client.Settings, clickhouse.Settings{"insert_quorum": "auto", "insert_quorum_parallel": 0})
		}
		options.PublicKeys = append(slices.Clone(options.PublicKeys), options.Signer.Public().(ed25519.PublicKey))
	}
	opened := time.Now()
	s := &Store{options: options, client: *client, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		now: time.Now, uptime: func() time.Duration { return time.Since(opened) },
		checkpointEvery: 3 * time.Second, trickleWait: trickleWait, signingWait: 20 * time.Second}
	if s.conn, err = clickhouse.Open(client); err != nil {
		return nil, failed("opening", err)
	}
	return s, nil
}

// Ping reports whether ClickHouse answers.
func (s *Store) Ping(ctx context.Context) error { return failed("reaching", s.conn.Ping(ctx)) }

// Close drops the connections. Let Follow return first.
func (s *Store) Close() error { return s.conn.Close() }

// each runs a query, and calls visit with every row scanned into fields.
func (s *Store) each(ctx context.Context, query string, args, fields []any, visit func()) error {
	rows, err := s.conn.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	// A cancelled query must not pass for a short one.
	return cmp.Or(rows.Err(), ctx.Err())
}

func failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s ClickHouse: %w", doing, err)
}

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}
