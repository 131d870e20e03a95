// Package clickhouse runs a real ClickHouse as a child process, on loopback.
package clickhouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/gofrs/flock"

	"github.com/whoasked/whoasked/internal/retry"
)

// startTimeout allows for loading a large data folder.
const startTimeout = 5 * time.Minute

// Options configure Start.
type Options struct {
	// Dir holds the data and the generated configuration.
	Dir string
	Log *slog.Logger
	// Progress is a terminal on which to show the first download, or nil.
	Progress io.Writer
}

// Server is a running ClickHouse. It is restarted when it dies, and ends with this process.
type Server struct {
	dir, program, library string
	port                  int
	password              string
	log                   *slog.Logger
	lock                  *flock.Flock

	pid     atomic.Int64
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start returns once ClickHouse answers. ctx bounds the start only.
func Start(ctx context.Context, options Options) (*Server, error) {
	s := &Server{log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), password: rand.Text(), stopped: make(chan struct{})}
	first, err := s.start(ctx, options)
	if err != nil {
		if s.lock != nil {
			_ = s.lock.Close()
		}
		return nil, fmt.Errorf("embedded ClickHouse: %w", err)
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx, first)
	return s, nil
}

func (s *Server) start(ctx context.Context, options Options) (first *child, err error) {
	if options.Dir == "" {
		return nil, errors.New("no folder was given")
	}
	if s.dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(s.dir, "data"), 0o700); err != nil {
		return nil, err
	}
	s.lock = flock.New(filepath.Join(s.dir, "parent.lock"))
	if locked, err := s.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("%s is in use by another process", s.dir))
	}
	if s.program, err = os.Executable(); err != nil {
		return nil, err
	}
	if s.library, err = library(ctx, s.log, options.Progress); err != nil {
		return nil, err
	}
	if s.port, err = freePort(); err != nil {
		return nil, err
	}
	if err := writeConfig(s.dir, s.port, s.password); err != nil {
		return nil, err
	}
	return s.launch(ctx)
}

// DSN holds the password, and stays the same when the child restarts. Give it to
// no one: a login with a wrong password aborts the engine.
func (s *Server) DSN() string {
	return fmt.Sprintf("clickhouse://%s:%s@%s/%s", user, s.password, address(s.port), database)
}

// PID is that of the latest child.
func (s *Server) PID() int { return int(s.pid.Load()) }

// Close ends ClickHouse and waits until it is gone.
func (s *Server) Close() error {
	s.stop()
	<-s.stopped
	return s.lock.Close()
}

func (s *Server) supervise(ctx context.Context, running *child) {
	defer close(s.stopped)
	for {
		select {
		case <-ctx.Done():
			running.end()
			return
		case <-running.ended:
		}
		// Its output is left out: it could quote a query or a row.
		s.log.Warn("embedded ClickHouse ended; starting it again", "status", running.command.ProcessState.String())
		err := retry.Do(ctx, 200*time.Millisecond, 10*time.Second, func() (err error) {
			if running, err = s.launch(ctx); err != nil && ctx.Err() == nil {
				s.log.Error("embedded ClickHouse did not start", "error", err)
			}
			return err
		})
		if err != nil {
			return
		}
	}
}

type child struct {
	command *exec.Cmd
	output  opening
	ended   chan struct{}
}

func (c *child) end() {
	_ = c.command.Process.Kill()
	<-c.ended
}

func (s *Server) launch(ctx context.Context) (*child, error) {
	c := &child{command: exec.Command(s.program, childCommand, s.library, s.dir), ended: make(chan struct{})}
	c.command.Dir, c.command.Stderr, c.command.SysProcAttr = s.dir, &c.output, ownGroup()
	// The child gets none of the service's secrets.
	c.command.Env = []string{"HOME=" + s.dir, "TZ=UTC"}
	// The command keeps this pipe open until Wait returns.
	if _, err := c.command.StdinPipe(); err != nil {
		return nil, err
	}
	if err := c.command.Start(); err != nil {
		return nil, err
	}
	s.pid.Store(int64(c.command.Process.Pid))
	go func() {
		_ = c.command.Wait()
		close(c.ended)
	}()
	if err := s.await(ctx, c); err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

func (s *Server) await(ctx context.Context, c *child) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	conn, err := driver.Open(&driver.Options{Addr: []string{address(s.port)}, DialTimeout: 5 * time.Second,
		Auth: driver.Auth{Username: user, Password: s.password}})
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		if err = conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+database); err == nil {
			return nil
		}
		select {
		case <-c.ended:
			return fmt.Errorf("it ended while starting (%s): %s", c.command.ProcessState, strings.TrimSpace(string(c.output)))
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting for it to answer: %w", ctx.Err(), err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), 2048-len(*o))]...)
	return len(p), nil
}
