package backtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// ErrNotOffered says why no exception is drafted for a call.
var ErrNotOffered = errors.New("no exception is offered")

func notOffered(why string) error { return fmt.Errorf("%w: %s", ErrNotOffered, why) }

// neverExcepted are the rules for which only a person may write an exception, by hand.
var neverExcepted = map[string]string{
	"secret-leaving":  "the call carries a secret",
	"tampering":       "the call touches whoasked itself",
	"unreadable-call": "the call could not be read in full",
}

// Draft is an exception for one held call, and says in words what it lets through.
type Draft struct {
	record.Exception
	Words string
}

// Draft returns the narrowest exception with which a held call would have run. It takes its end and reason from terms.
func (p *Past) Draft(r *record.Record, terms record.Exception) (d Draft, err error) {
	if err := offered(r); err != nil {
		return d, err
	}
	d.Exception = record.Exception{Agent: r.Agent, Tool: pattern.Literal(r.Tool), Expires: terms.Expires, Reason: terms.Reason}
	trial := p.Trying()
	// One row's silence can let the next speak, as the strict profile does.
	for {
		ruling, j, err := trial.rule(r)
		if err != nil || ruling == schema.Allow {
			return d, cmp.Or(err, d.check())
		}
		size := len(d.Rows) + len(d.Targets)
		for _, alarm := range j.alarms {
			d.Rows, d.Targets = appendNew(d.Rows, alarm.Row), appendNew(d.Targets, pattern.Literal(alarm.Target))
		}
		switch {
		case len(d.Targets) > mostTargets:
			return d, notOffered("the call has too many targets")
		case slices.ContainsFunc(j.alarms, func(a detectors.Alarm) bool { return hidden(a.Target) }):
			return d, notOffered("the call's target was redacted")
		case len(d.Rows)+len(d.Targets) > size:
		case ruling == undetermined:
			return d, notOffered("too little of the call was kept")
		default:
			return d, notOffered("a budget or one of the gate's own rules holds the call")
		}
		if err := d.bound(r); err != nil {
			return d, err
		}
		trial = p.Trying(d.Exception)
	}
}

const mostTargets = 16

func (d *Draft) check() error {
	if len(d.Rows) == 0 {
		return notOffered("the call would be allowed now")
	}
	return nil
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func offered(r *record.Record) error {
	for _, finding := range r.Findings() {
		if why := neverExcepted[finding.Rule]; why != "" {
			return notOffered(why)
		}
	}
	switch {
	case r.Evidence != nil && (r.Evidence.Secret == record.Carried || r.Evidence.Secret == record.Handed):
		return notOffered(neverExcepted["secret-leaving"])
	case r.Ruling() == schema.Allow:
		return notOffered("the call was allowed")
	case r.Ruling() == schema.Deny:
		return notOffered("the call was denied, so look into it; closing its incident as a false alarm drafts one")
	}
	return nil
}
