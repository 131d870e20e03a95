package backtest

import (
	"reflect"
	"slices"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// mostOpenCalls is how many of a session's calls can still give back what they took.
const mostOpenCalls = 64

// budgets counts calls as the gate does. The zero value counts nothing, which is enough while the budgets are the same as before.
type budgets struct {
	all     budget.Budgets
	tallies budget.Memory
	// unknown has the counts to which an amount was added that was not kept.
	unknown map[string]bool
}

type charged struct {
	action  string
	call    budget.Call
	charges []budget.Charge
}

func sameBudgets(a, b *policy.Policy) bool {
	return reflect.DeepEqual(a.Engine.Budgets(), b.Engine.Budgets())
}

func (b *budgets) count(all budget.Budgets) { *b = budgets{all, budget.Memory{}, map[string]bool{}} }

// judge takes what else is said of the call, since one that is denied does not count.
func (b *budgets) judge(r *record.Record, s *session, agent *agentSettings, otherwise schema.Ruling) schema.Ruling {
	ruling := b.take(r, s, agent, otherwise)
	switch {
	case !agent.sameBudgets:
		return ruling
	case r.Row == budget.Rule:
		return r.Ruling()
	case !slices.ContainsFunc(r.Findings(), func(f schema.Finding) bool { return f.Rule == budget.Rule }):
	case gate.StandingOf(r).Crowded:
		return schema.Hold
	case r.Ruling().Stricter(otherwise):
		return undetermined // the record does not say how strict the budget's own answer was
	}
	return schema.Allow
}

func (b *budgets) take(r *record.Record, s *session, agent *agentSettings, otherwise schema.Ruling) schema.Ruling {
	call := budget.Call{At: r.Received, Stoppable: agent.now.Profile != config.Observe && r.Verdict.Mode != schema.Reported}
	charges, ruling := b.all.Charges(r.Agent, r.Tool, r.Args), schema.Allow
	if len(charges) == 0 || call.Stoppable && otherwise == schema.Deny {
		return ruling
	}
	charges = slices.DeleteFunc(charges, func(charge budget.Charge) bool {
		if b.unknown[charge.Key] || charge.Sums() && agent.then.Capture == config.Metadata {
			b.unknown[charge.Key], ruling = true, undetermined
		}
		return b.unknown[charge.Key]
	})
	objections, _ := budget.Take(b.tallies, charges, call) // memory does not fail
	for _, excess := range objections {
		ruling = stricter(ruling, excess.Ruling)
	}
	if !call.Stoppable || ruling != schema.Deny {
		s.charged = append(s.charged[max(len(s.charged)+1-mostOpenCalls, 0):], charged{r.ID, call, charges})
	}
	return ruling
}

// follow gives back what a call took, once it is known not to have run.
func (b *budgets) follow(s *session, r *record.Record) {
	i := slices.IndexFunc(s.charged, func(c charged) bool { return c.action == r.Action })
	if i < 0 || r.Outcome == schema.Approved {
		return
	}
	if r.Outcome != schema.Executed && r.Outcome != schema.Failed {
		_ = budget.Recount(b.tallies, s.charged[i].charges, s.charged[i].call, -1)
	}
	s.charged = slices.Delete(s.charged, i, i+1)
}
