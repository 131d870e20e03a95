package gate

import (
	"errors"
	"strconv"

	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/schema"
)

// ShareTallies makes the partition count budgets together with others. Without it, it counts alone and in memory.
func (p *Partition) ShareTallies(tallies budget.Tallies) { p.tallies = tallies }

// charge counts a call against its budgets, unless it is already sure not to run. This happens before
// the commit, so two calls in different partitions cannot both get the last of a budget.
func (p *Partition) charge(d *draft, j *judgement, enforced bool) (counted bool, err error) {
	stopped := func() bool { return enforced && j.Ruling == schema.Deny || d.in.Gated && j.revoked }
	if len(j.charges) == 0 || stopped() {
		return false, nil
	}
	if enforced {
		budget.Defer(j.charges)
	}
	counting := budget.Call{ID: shortID(d.session.Agent, d.session.Name, j.id), At: p.Clock, Stoppable: enforced}
	objections, err := budget.Take(p.tallies, j.charges, counting)
	for _, excess := range objections {
		j.tighten(excess.Ruling, budget.Rule, schema.Medium, excess.Reason)
	}
	return !stopped(), err
}

// followReport counts a call that has run after all, and gives back what one took that the host did not run.
func (p *Partition) followReport(s *session, c *call, outcome schema.Outcome) error {
	switch {
	case outcome == schema.Executed, outcome == schema.Failed && c.Counted: // what failed may have had its effect
		c.Ran = true
		return errors.Join(p.recount(s, c, true), p.countWhole(s, c))
	case c.Ran || c.Confirmed || !c.Counted:
		return nil
	}
	c.Decided = schema.Skipped // so it can no longer be confirmed
	return p.recount(s, c, false)
}

// giveBack stops counting a call that can no longer run, unless it has.
func (p *Partition) giveBack(s *session, c *call) error {
	return p.recount(s, c, c.Counted && (c.Ran || c.Confirmed))
}

// countWhole adds the amounts that did not count while the call waited.
func (p *Partition) countWhole(s *session, c *call) error {
	if !c.Counted {
		return nil
	}
	return budget.TakeDeferred(p.tallies, c.Charges, budget.Call{ID: shortID(s.Agent, s.Name, c.Verdict.Action, "whole"), At: c.Checked})
}

// recount makes a call count, or not, at the time of its check.
func (p *Partition) recount(s *session, c *call, counted bool) error {
	if c.Counted == counted {
		return nil
	}
	c.Counted = counted
	id := shortID(s.Agent, s.Name, c.Verdict.Action, strconv.FormatBool(counted))
	if counted {
		return budget.Recount(p.tallies, c.Charges, budget.Call{ID: id, At: c.Checked}, 1)
	}
	return budget.Recount(p.tallies, c.Charges, budget.Call{ID: id, At: c.Checked}, -1)
}
