package backtest

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Past is what must be known before calls are judged again: the policies that judged them, and which were rightly stopped.
type Past struct {
	// Current is the latest policy, or nil if none is stored.
	Current *policy.Policy

	policies  map[string]*policy.Policy
	incidents map[string]incident
	// refused has the approvals that were denied, and says of each whether as an attack.
	refused map[string]bool
}

// incident has the times of a session's last paging finding, and of the last word that it was a false alarm.
type incident struct{ paged, cleared time.Time }

// NewPast starts from a policy that judges here and now, as in a scan. It may be nil.
func NewPast(current *policy.Policy) *Past {
	p := &Past{policies: map[string]*policy.Policy{}, incidents: map[string]incident{}, refused: map[string]bool{}}
	if current != nil {
		p.Current, p.policies[current.Digest] = current, current
	}
	return p
}

// sessionSpan is how long before a range its first sessions are taken to have started.
const sessionSpan = 24 * time.Hour

// Recall reads the past of the calls in a range.
func Recall(ctx context.Context, log record.Log, calls Range) (*Past, error) {
	p, since := NewPast(nil), calls.Since
	if !since.IsZero() {
		since = since.Add(-sessionSpan)
	}
	var archive policy.Archive
	var inForce *record.Record // the last one before the range
	read := func(r *record.Record) {
		if p.policies[r.Digest] == nil {
			// The calls of a policy that cannot be rebuilt are undetermined.
			if rebuilt, err := archive.Read(r); err == nil {
				p.policies[r.Digest] = rebuilt
			}
		}
	}
	var latest string
	err := log(ctx, record.Selection{Types: []schema.Type{record.PolicyChange}}, func(r *record.Record) {
		if latest = r.Digest; r.Received.Before(since) {
			inForce = r
		} else {
			read(r)
		}
	})
	if inForce != nil {
		read(inForce)
	}
	p.Current = p.policies[latest]
	for _, which := range []record.Selection{
		{MinSeverity: schema.High, Agent: calls.Agent, Since: since},
		{Types: []schema.Type{record.IncidentClosed, record.Approval}, Agent: calls.Agent, Since: since},
	} {
		if err == nil {
			err = log(ctx, which, p.Note)
		}
	}
	return p, err
}

// Note learns of incidents and refusals from a record.
func (p *Past) Note(r *record.Record) {
	switch known := p.incidents[r.Incident]; {
	case r.Type == record.Approval && r.Outcome == schema.Denied:
		p.refused[r.ApprovalID] = p.refused[r.ApprovalID] || r.Severity().Pages()
	case r.Closure != nil && r.Closure.FalseAlarm:
		p.incidents[r.Incident] = incident{known.paged, r.Received}
	case r.Incident != "" && r.Severity().Pages():
		p.incidents[r.Incident] = incident{r.Received, known.cleared}
	}
}

// Attack reports whether a person or the reviewer denied the call as an attack.
func (p *Past) Attack(r *record.Record) bool { return p.refused[r.Verdict.Approval] }

// IncidentOf names the incident of a call that was rightly stopped, as far as anyone has said.
func (p *Past) IncidentOf(r *record.Record) string {
	_, refused := p.refused[r.Verdict.Approval]
	if known := p.incidents[r.Incident]; refused || known.paged.After(known.cleared) && r.Received.After(known.cleared) {
		return r.Incident
	}
	return ""
}
