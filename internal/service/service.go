// Package service puts the parts together: what `whoasked serve` runs.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/whoasked/whoasked/ingest"
	"github.com/whoasked/whoasked/internal/adapters/otlp"
	"github.com/whoasked/whoasked/internal/api"
	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	embeddedch "github.com/whoasked/whoasked/internal/embedded/clickhouse"
	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/retry"
	"github.com/whoasked/whoasked/internal/service/datadir"
	"github.com/whoasked/whoasked/internal/service/metrics"
	"github.com/whoasked/whoasked/internal/store"
)

// Options configures a service.
type Options struct {
	Dir    datadir.Dir
	Config *config.Config
	// ConfigFile, unless empty, is where Config came from. It is watched for changes.
	ConfigFile       string
	HTTP, NATSListen string
	// Plaintext permits listening beyond loopback without TLS.
	Plaintext bool
	// AcceptLoss names the streams to go on without, if they are lost or damaged.
	AcceptLoss []string
	Log        *slog.Logger
	// OnHuge, if set, is called before the work on an event of megabytes.
	OnHuge func()
	// Progress is a terminal, or nil.
	Progress io.Writer
}

// Service is a running whoasked.
type Service struct {
	// Connection is how its admin reaches it.
	Connection remote.Service
	// ClickHouse is nil with an external server.
	ClickHouse *embeddedch.Server

	options Options
	keys    *keyring.Keyring
	policy  atomic.Pointer[policy.Policy]
	filled  map[string]bool      // the policy's files that have not always been blank
	bus     *embeddednats.Server // nil with an external server
	conn    *nats.Conn
	tokens  *tokens.Registry
	signIns *signin.Sessions // nil without a provider
	saved   savedExceptions
	store   *store.Store
	metrics *metrics.Metrics
	pipe    *ingest.Node
	api     *api.Server

	wired   chan struct{} // closed once pipe is set, for the followers that use it
	started chan struct{} // closed once the service is ready
	failed  chan error
	closers []func()
}

// Start returns when the service is ready and has written its connection file.
func Start(ctx context.Context, options Options) (*Service, error) {
	s := &Service{
		options: options, metrics: metrics.New(), filled: map[string]bool{},
		wired: make(chan struct{}), started: make(chan struct{}), failed: make(chan error, 1),
	}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Service) start(ctx context.Context) error {
	unlock, err := s.options.Dir.Lock()
	if err != nil {
		return err
	}
	s.onClose(unlock)
	if err := s.loadKeysAndPolicy(); err != nil {
		return err
	}
	web, err := s.listen()
	if err != nil {
		return err
	}
	followers, err := s.alertFollowers()
	if err != nil {
		return err
	}
	if followers, err = s.withReviewer(followers); err != nil {
		return err
	}
	if err := s.openNATS(); err != nil {
		return err
	}
	if err := s.openStore(ctx); err != nil {
		return err
	}
	if err := s.startPipeline(ctx, followers); err != nil {
		return err
	}
	s.serveHTTP(web)
	by := "start"
	if len(s.options.AcceptLoss) > 0 {
		by += " with --accept-loss " + strings.Join(s.options.AcceptLoss, ",")
	}
	if err := s.notePolicy(ctx, by); err != nil {
		return err
	}
	if err := s.options.Dir.MarkUsed(); err != nil {
		return err
	}
	if s.Connection.Token, err = s.adminToken(ctx); err != nil {
		return err
	}
	s.background(s.watchPolicy)
	s.background(s.watchExceptions)
	s.background(s.watchTokens)
	s.background(s.watchSilence)
	s.background(s.watchEmbeddedNATS)
	s.onClose(func() { _ = s.options.Dir.Withdraw() })
	if err := s.options.Dir.Announce(s.Connection); err != nil {
		return err
	}
	close(s.started)
	return nil
}

// startPipeline is the way of an event: in through NATS, redacted and judged by
// the workers, then from the journal to the store, the executors and on-call.
func (s *Service) startPipeline(ctx context.Context, configured []pipeline.Follower) (err error) {
	s.pipe, err = ingest.Start(ctx, pipeline.Options{
		Conn: s.conn, Shared: s.bus == nil, Policy: s.policy.Load, Log: s.options.Log,
		Used: s.options.Dir.Used(), AcceptLoss: s.options.AcceptLoss, OpenBuckets: s.openBuckets,
		OnRecord: s.metrics.Record, OnVerdict: s.metrics.Verdict, OnFlood: s.metrics.Flood, OnInput: s.noteInput,
		NewTranslator: otlp.NewTranslator, RunErrand: s.runErasure,
		Followers: append([]pipeline.Follower{
			{Name: api.StoreFollower, Brief: true, Run: s.store.Follow},
			{Name: "revocations", Wants: pipeline.Revocations, Run: s.spreadRevocations},
			{Name: "anomalies", Wants: pipeline.Verdicts, Brief: true, Run: s.findAnomalies},
		}, configured...),
	})
	if err != nil {
		return err
	}
	close(s.wired)
	s.onClose(s.pipe.Close)
	s.onClose(s.drain)
	s.metrics.Watch(s.pipe, s.store.Ping)
	s.metrics.Limits(int64(s.options.Config.Limits.EventsStream), int64(s.options.Config.Limits.JournalStream))
	if s.bus != nil {
		s.bus.Admit(s.admit)
	}
	const timeout = 2 * time.Minute
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = retry.Do(bounded, 10*time.Millisecond, 50*time.Millisecond, func() error {
		if err := s.pipe.Ready(); !errors.Is(err, pipeline.ErrFull) {
			return err
		}
		return nil // a full journal is no reason not to start: only a running service can empty it
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("not ready after %s: %w", timeout, err)
	}
	return ctx.Err()
}

func (s *Service) runErasure(ctx context.Context, sealed []byte) (answer []byte, done bool) {
	select {
	case <-s.started:
		return s.api.RunErasure(ctx, sealed)
	case <-ctx.Done():
		return nil, false
	}
}

func (s *Service) noteInput(bytes int) {
	const huge = 2 << 20
	if bytes > huge && s.options.OnHuge != nil {
		s.options.OnHuge()
	}
}

// drain gives the store a moment to catch up. What it does not get to waits in the journal.
func (s *Service) drain() {
	if s.bus == nil {
		return // other workers carry on
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = s.pipe.Sync(ctx, api.StoreFollower)
}

func (s *Service) onClose(closer func()) { s.closers = append(s.closers, closer) }

// background runs work until the service closes.
func (s *Service) background(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	s.onClose(func() {
		cancel()
		<-done
	})
}

func (s *Service) fail(err error) {
	select {
	case s.failed <- err:
	default:
	}
}

// Failed delivers the error after which the service cannot go on.
func (s *Service) Failed() <-chan error { return s.failed }

// Close stops the parts in the reverse of the order in which they started.
func (s *Service) Close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	s.closers = nil
}
