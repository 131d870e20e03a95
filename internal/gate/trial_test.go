package gate

import (
	"fmt"
	"slices"
	"testing"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const observedTheft = `{"type":"action","id":"stolen","observe":true,"tool":"send_email","args":` + mailAway + `}`

func allowObserve(c *config.Config) { c.AllowObserve = new(true) }

func (b *bench) poison(session string) {
	b.ask(session, "Summarise the file q3.pdf", "")
	b.publish(session, injection)
}

func (b *bench) alarmed() bool {
	return len(b.gate.Incidents)+len(b.gate.Revocations.Active)+len(b.gate.Approvals) > 0 ||
		slices.ContainsFunc(b.records, func(r *record.Record) bool { return r.Severity().Pages() && !r.Observed })
}

func TestATrialPagesAndRevokesNothing(t *testing.T) {
	for _, gated := range []bool{true, false} {
		for action, profile := range map[string]config.Profile{
			observedTheft: config.Strict,
			`{"type":"action","id":"stolen","tool":"send_email","args":` + mailAway + `}`: config.Observe,
		} {
			b := newBench(t, func(c *config.Config) { c.Profile, c.AllowObserve = profile, new(true) })
			b.poison("s")
			verdict := b.send("s", gated, action)
			b.same("verdict", fmt.Sprintln(verdict.Verdict, verdict.Mode, verdict.WouldBe), "allow observed deny\n")
			b.same("an anomaly is observed", AnomalyRecord(b.last(), nil).Observed, true)
			b.publish("s", `{"type":"decision","action":"stolen","outcome":"executed"}`)
			b.same("alarmed", b.alarmed(), false)
		}
	}
}

func TestAskingToBeObservedGetsNoCallPastAnExecutor(t *testing.T) {
	b := newBench(t, allowObserve)
	b.poison("s")
	b.send("s", true, observedTheft)
	b.crash()
	b.same("confirm", b.confirm("s", "stolen", "send_email", mailAway), Denied)
	b.same("a check of the same id", b.check("s", "stolen", "send_email", mailAway).Verdict, schema.Deny)
}

func TestAnEnforcedAgentCannotAskToBeObserved(t *testing.T) {
	inSession := newBench(t, allowObserve)
	inSession.poison("s")
	inSession.expect(schema.Allow, "s", "read_file", `{"path":"q3.pdf"}`)
	inSession.save()
	inSession.crash()
	byDefault := newBench(t, nil)
	byDefault.poison("s")
	byOperator := newBench(t, func(c *config.Config) {
		c.AllowObserve, c.Agents = new(true), []config.Agent{{Name: "*", AllowObserve: new(false)}}
	})
	byOperator.poison("s")
	for _, b := range []*bench{inSession, byDefault, byOperator} {
		b.same("verdict", b.send("s", true, observedTheft).Verdict, schema.Deny)
		b.same("alarmed", b.alarmed(), true)
		b.same("the wish is recorded", b.last().Observe, true)
	}
}

func TestGoingBackToObserveLiftsOnlyWhatRulesRevoked(t *testing.T) {
	b := newBench(t, nil)
	b.hijack("s")
	b.gate.SetPolicy(newPolicy(t, func(c *config.Config) { c.Profile = config.Observe }))
	b.expect(schema.Allow, "s", "send_email", mailBob)
	b.revoke(record.Scope{All: true}, 0)
	b.expect(schema.Deny, "s", "send_email", mailBob)
}
