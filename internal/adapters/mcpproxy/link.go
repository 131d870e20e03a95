package mcpproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// trialTimeout is the most that a broken service may delay a call on trial.
const trialTimeout = 2 * time.Second

// link is the way to the service. It is found on first use, since a proxy that only observes starts without it.
type link struct {
	enrol   func(context.Context) (remote.Service, error)
	service atomic.Pointer[remote.Service]
	log     io.Writer

	// observe is the proxy's own choice, and observed the service's last word on the agent's profile.
	observe  bool
	observed atomic.Bool
}

func (l *link) open(ctx context.Context) (emit.HTTP, error) {
	if l.service.Load() == nil {
		service, err := l.enrol(ctx)
		if err != nil {
			return emit.HTTP{}, err
		}
		who, err := service.WhoAmI(ctx)
		if err != nil {
			return emit.HTTP{}, err
		}
		l.observed.Store(who.Observed)
		l.service.Store(&service)
	}
	return emit.HTTP{Service: *l.service.Load(), Path: "/v1/events"}, nil
}

func (l *link) Publish(ctx context.Context, events []emit.Event) error {
	transport, err := l.open(ctx)
	if err != nil {
		return err
	}
	return transport.Publish(ctx, events)
}

func (l *link) Check(ctx context.Context, event emit.Event) (verdict schema.Verdict, err error) {
	transport, err := l.open(ctx)
	if err == nil {
		verdict, err = transport.Check(ctx, event)
	}
	// A refusal or a revocation is a denial under every profile, and so says nothing.
	if err == nil && verdict.Error == "" && !isRevoked(verdict) {
		l.observed.Store(verdict.Mode == schema.Observed)
	}
	return verdict, err
}

func (*link) Close() {}

func isRevoked(verdict schema.Verdict) bool {
	return slices.ContainsFunc(verdict.Findings, func(f schema.Finding) bool { return f.Rule == "revoked" })
}

func (l *link) onTrial() bool { return l.observe || l.observed.Load() }

// tolerates reports whether a call goes on in spite of an error, which it then logs.
func (l *link) tolerates(err error) bool {
	// Without its token, the proxy could never learn that the trial is over.
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		l.observed.Store(false)
	}
	if !l.onTrial() {
		return false
	}
	fmt.Fprintln(l.log, "whoasked only observes, so the call goes on:", err)
	return true
}
