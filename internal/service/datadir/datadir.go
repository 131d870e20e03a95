// Package datadir is the layout of the folder that a service keeps its data in.
package datadir

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/remote"
)

// Dir is a data folder.
type Dir string

// Streams is the embedded NATS server's folder.
func (d Dir) Streams() string { return filepath.Join(string(d), "nats") }

// ClickHouse is the embedded ClickHouse's folder.
func (d Dir) ClickHouse() string { return filepath.Join(string(d), "clickhouse") }

// Keyring is the configured keyring, or the folder's own.
func (d Dir) Keyring(settings *config.Config) string {
	return cmp.Or(settings.Keyring, filepath.Join(string(d), "keyring.json"))
}

// PublicKeys is the file with which anyone can verify the log.
func (d Dir) PublicKeys() string { return filepath.Join(string(d), "public.pem") }

// AdminToken keeps the token of the connection file from one start to the next.
func (d Dir) AdminToken() string { return filepath.Join(string(d), "admin.token") }

func (d Dir) usedMark() string { return filepath.Join(string(d), "started") }

// Used reports whether a service has run from this folder. It tells streams that are all gone from a first start.
func (d Dir) Used() bool {
	_, err := os.Stat(d.usedMark())
	return err == nil
}

// MarkUsed is for when the journal has its first record.
func (d Dir) MarkUsed() error { return os.WriteFile(d.usedMark(), nil, 0o600) }

func (d Dir) connection() string { return filepath.Join(string(d), remote.ConnectionFile) }

// Lock makes the folder if need be, and keeps every other service out until unlock is called or the process ends.
func (d Dir) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(string(d), "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%s is in use by a running 'whoasked serve'; stop that one, or name another folder with --data", d)
	}
	// A connection file means "ready", so one that a crash left behind must go.
	if err := d.Withdraw(); err != nil {
		_ = lock.Unlock()
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Announce writes the connection file.
func (d Dir) Announce(service remote.Service) error {
	data, err := json.Marshal(service)
	if err != nil {
		return err
	}
	return maybe.WriteFile(d.connection(), append(data, '\n'), 0o600)
}

// Withdraw removes the connection file.
func (d Dir) Withdraw() error {
	if err := os.Remove(d.connection()); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
