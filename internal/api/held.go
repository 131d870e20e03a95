package api

import (
	"cmp"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

// getApproval answers from the gate while the call waits, so that deciding needs no store, and from the log ever after.
func (s *Server) getApproval(c call) (any, error) {
	id := c.PathValue("id")
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Approvals: true, Revocations: true})
	if err != nil {
		return nil, err
	}
	held, action := waitingCall(view, id)
	if held == nil {
		if held, action, err = s.endedApproval(c, id); err != nil {
			return nil, err
		}
	}
	if held == nil || !gate.Oversees(c.token.Agents, held.Agent) {
		return nil, notFound("no call was held under this id, or its records have passed their retention")
	}
	return withStatus(*held, action, view.Revocations), nil
}

// waitingCall also returns as much of the call's record as a revocation needs. It returns nothing if the call does not wait.
func waitingCall(view gate.View, id string) (*record.HeldCall, *record.Record) {
	i := slices.IndexFunc(view.Approvals, func(a record.HeldCall) bool { return a.ID == id })
	if i < 0 {
		return nil, nil
	}
	held := view.Approvals[i]
	held.Fate = record.Waiting
	event := schema.Event{Agent: held.Agent, Session: held.Session, Tool: held.Tool}
	return &held, &record.Record{Event: event, Targets: held.Targets, Verdict: &schema.Verdict{Effects: held.Effects}}
}

// withStatus is the one place that says where a held call stands.
func withStatus(held record.HeldCall, action *record.Record, inForce []record.Revocation) record.HeldCall {
	mayYetRun := held.Outcome == "" || held.Usable
	i := slices.IndexFunc(inForce, func(r record.Revocation) bool { return action != nil && gate.Hits(r, action) })
	if mayYetRun && i >= 0 {
		held.Revoked = inForce[i].ID
	}
	held.Status = report.Status(held)
	return held
}

// endedApproval returns nothing if the log has no such call.
func (s *Server) endedApproval(c call, id string) (*record.HeldCall, *record.Record, error) {
	if _, ok := gate.PartitionOf(id); !ok {
		return nil, nil, nil
	}
	s.catchUp(c)
	// The oldest mention is the call itself, since nobody knew the id before.
	holds := store.Filter{Type: string(schema.Action), Verdict: string(schema.Hold), Mode: string(schema.Gated), Text: id, Limit: 1}
	found, err := s.Store.Events(c.Context(), holds)
	if err != nil || len(found.Items) == 0 || found.Items[0].Verdict == nil || found.Items[0].Verdict.Approval != id {
		return nil, nil, err
	}
	r, v := &found.Items[0], found.Items[0].Verdict
	held := &record.HeldCall{
		ID: id, Agent: r.Agent, Session: r.Session, Action: r.ID, User: r.User, Request: r.Asked, Tool: r.Tool, Args: r.Args, Digest: r.Digest,
		Effects: v.Effects, Targets: r.Targets, AskedBy: v.AskedBy, Reason: v.Reason, Findings: v.Findings,
		Created: r.Received, Expires: v.Expires, Fate: r.Fate,
	}
	sequels, err := s.Store.Sequels(c.Context(), r)
	if err != nil {
		return nil, nil, err
	}
	for i := range sequels {
		follow(held, &sequels[i])
	}
	held.Usable = held.Usable && time.Now().Before(held.Expires)
	held.Parent, err = s.Store.Parent(c.Context(), record.SessionName{Agent: r.Agent, Session: r.Session})
	return held, r, err
}

// follow applies a later record about the call.
func follow(held *record.HeldCall, r *record.Record) {
	switch {
	case r.Type == record.Reviewed:
		held.Review = r.Review
	case r.Type == record.Approval && r.Outcome == record.Unused:
		held.Usable = false
	case r.Type == record.Approval:
		held.Outcome, held.By, held.Usable = r.Outcome, r.By, r.Outcome == schema.Approved
		held.Confirmation = "" // what confirm said before the decision holds no more
		if r.Severity().Pages() {
			held.Incident = r.Incident
		}
	case r.Type == record.Confirmation && held.Confirmation != "confirmed":
		held.Confirmation, held.Usable = r.Result, held.Usable && r.Result != "confirmed" && r.Result != gate.Expired
	case r.Type == schema.Decision && r.Outcome != schema.Approved:
		held.Outcome, held.Reported, held.Usable = cmp.Or(held.Outcome, schema.Skipped), r.Outcome, false
	}
}
