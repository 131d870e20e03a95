package api

import (
	"slices"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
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
	var held *record.HeldCall
	var action *record.Record
	if i := slices.IndexFunc(view.Approvals, func(a record.HeldCall) bool { return a.ID == id }); i >= 0 {
		held = &view.Approvals[i]
		held.Fate = record.Waiting
		action = &record.Record{Event: schema.Event{Agent: held.Agent, Session: held.Session, Tool: held.Tool}, Targets: held.Targets, Verdict: &schema.Verdict{Effects: held.Effects}}
	} else if held, action, err = s.endedApproval(c, id); err != nil {
		return nil, err
	}
	if held == nil || !gate.Oversees(c.token.Agents, held.Agent) {
		return nil, notFound("no call was held under this id, or its records have passed their retention")
	}
	if i := slices.IndexFunc(view.Revocations, func(r record.Revocation) bool { return gate.Hits(r, action) }); i >= 0 {
		held.Revoked = view.Revocations[i].ID
	}
	return held, nil
}

// endedApproval returns nothing if the log has no such call.
func (s *Server) endedApproval(c call, id string) (*record.HeldCall, *record.Record, error) {
	if _, ok := gate.PartitionOf(id); !ok {
		return nil, nil, nil
	}
	s.catchUp(c)
	// The oldest mention is the call itself, since nobody knew the id before.
	found, err := s.Store.Events(c.Context(), store.Filter{Type: string(schema.Action), Verdict: string(schema.Hold), Mode: string(schema.Gated), Text: id, Limit: 1})
	if err != nil || len(found.Items) == 0 || found.Items[0].Verdict == nil || found.Items[0].Verdict.Approval != id {
		return nil, nil, err
	}
	r, v := &found.Items[0], found.Items[0].Verdict
	held := &record.HeldCall{
		ID: id, Agent: r.Agent, Session: r.Session, Action: r.ID, User: r.User, Request: r.Asked, Tool: r.Tool, Args: r.Args, Digest: r.Digest,
		Effects: v.Effects, Targets: r.Targets, AskedBy: v.AskedBy, Reason: v.Reason, Findings: v.Findings, Created: r.Received, Expires: v.Expires, Fate: r.Fate,
	}
	later, err := s.Store.Events(c.Context(), store.Filter{Agent: r.Agent, Session: r.Session, Since: r.Received, Text: id})
	for _, sequel := range later.Items {
		switch {
		case sequel.ApprovalID != id:
		case sequel.Type == record.Approval:
			held.Outcome, held.By = sequel.Outcome, sequel.By
		case sequel.Type == schema.Decision:
			held.Outcome = schema.Skipped
		case sequel.Type == record.Confirmation && held.Confirmation != "confirmed":
			held.Confirmation = sequel.Result
		}
	}
	return held, r, err
}
