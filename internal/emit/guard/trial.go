package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// trialTimeout is the most that a broken service may delay a call on trial.
const trialTimeout = 2 * time.Second

var errTrialOver = errors.New("the trial is over")

// Standing is the service's last word on an agent. The zero value is that of an enforced agent. It is a stored format.
type Standing struct {
	Agent       string `json:"agent"`
	OnTrial     bool   `json:"on_trial"`
	EnvelopeKey []byte `json:"envelope_key"`
}

// Memory keeps a standing.
type Memory interface {
	Recall() Standing
	Remember(Standing) error
}

// Standing is what the service said last.
func (g *Guard) Standing() Standing {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.standing
}

// OnTrial reports whether the service has said that it only observes this agent. A sender's own wish does not count.
func (g *Guard) OnTrial() bool { return g.Standing().OnTrial }

// Patience is how long an exchange may take.
func (g *Guard) Patience() time.Duration {
	if g.OnTrial() {
		return min(g.options.Timeout, trialTimeout)
	}
	return g.options.Timeout
}

// learn fails only if a trial's end cannot be kept, since a later process would then fail open.
func (g *Guard) learn(change func(*Standing)) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := g.standing
	change(&g.standing)
	if g.options.Memory == nil || reflect.DeepEqual(before, g.standing) {
		return nil
	}
	if err := g.options.Memory.Remember(g.standing); before.OnTrial && !g.standing.OnTrial {
		return err
	}
	return nil
}

func (g *Guard) learnFrom(verdict schema.Verdict) error {
	revoked := slices.ContainsFunc(verdict.Findings, func(f schema.Finding) bool { return f.Rule == "revoked" })
	if verdict.Error != "" || revoked { // these are denials under every profile, and so say nothing
		return nil
	}
	return g.learn(func(s *Standing) { s.OnTrial = verdict.Mode == schema.Observed })
}

// Greet asks the service who the token is, and whether that agent is on trial.
func (g *Guard) Greet(ctx context.Context) (who remote.Identity, err error) {
	ctx, cancel := context.WithTimeout(ctx, g.Patience())
	defer cancel()
	service, err := g.options.Find(ctx)
	if err == nil {
		who, err = service.WhoAmIAsking(ctx, g.options.Observe)
	}
	if err != nil {
		g.noteFailure(err)
		return who, err
	}
	return who, g.learn(func(s *Standing) { *s = Standing{Agent: who.Name, OnTrial: who.Observed, EnvelopeKey: who.EnvelopeKey} })
}

// noteFailure ends the trial of a token that is refused, which could never learn that it is over.
func (g *Guard) noteFailure(err error) {
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		_ = g.learn(func(s *Standing) { s.OnTrial = false }) // the caller already has an error
	}
}

// Tolerates reports whether the agent goes on in spite of an error, which is then passed to Warn.
// It asks the service if it can, since the trial may have ended.
func (g *Guard) Tolerates(ctx context.Context, err error) bool {
	if g.noteFailure(err); g.OnTrial() {
		_, _ = g.Greet(ctx)
	}
	if !g.OnTrial() {
		return false
	}
	g.options.Warn(err)
	return true
}

func (g *Guard) checkOnTrial(ctx context.Context, backlog Backlog, call schema.Event) (verdict schema.Verdict, err error) {
	brief, cancel := context.WithTimeout(ctx, g.Patience())
	defer cancel()
	if _, err = g.Greet(brief); err == nil && !g.OnTrial() {
		return verdict, errTrialOver
	}
	var behind error
	if err == nil {
		behind = backlog.Flush(brief) // it asks all the same, since the kill switch also stops a trial
		verdict, err = g.ask(brief, call)
	}
	g.noteFailure(err)
	switch {
	case !g.OnTrial() || ctx.Err() != nil:
		return verdict, cmp.Or(err, behind)
	case err != nil:
		g.options.Warn(errors.Join(err, backlog.Add(recordable(call))))
	case verdict.Error != "": // the service has recorded its refusal
		g.options.Warn(errors.New(verdict.Message))
	default:
		return verdict, nil
	}
	return schema.Verdict{
		Session: call.Session, Action: call.ID, Tool: call.Tool, Verdict: schema.Allow, Mode: schema.Observed,
		Reason: "The agent is on trial, so the call did not wait for a verdict.",
	}, nil
}

// recordable mends a call that the service would refuse. It runs all the same, so the log must show it.
func recordable(call schema.Event) schema.Event {
	for _, text := range []string{string(call.Args), "left out, since the call is too large"} {
		if _, err := emit.Encode(call); err == nil {
			break
		}
		call.Tool = fmt.Sprintf("%.200s", cmp.Or(call.Tool, "unknown"))
		call.Args, _ = json.Marshal(map[string]string{"arguments": text}) // strings always encode
	}
	return call
}
