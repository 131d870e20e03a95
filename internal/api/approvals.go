package api

import (
	"slices"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func (s *Server) listApprovals(c call) (any, error) {
	f, err := s.filter(c)
	if err != nil {
		return nil, err
	}
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Approvals: true})
	if err != nil {
		return nil, err
	}
	theirs := slices.DeleteFunc(view.Approvals, func(a record.HeldCall) bool { return !gate.Oversees(c.token.Agents, a.Agent) })
	for i := range theirs {
		theirs[i].Fate = record.Waiting
	}
	return countedPage(theirs, f, func(a record.HeldCall) listed {
		l := listed{
			id: a.ID, agent: a.Agent, session: a.Session, user: a.User, origin: a.AskedBy.Origin, digest: a.Digest,
			tools: []string{a.Tool}, targets: valuesOf(a.Targets), fates: []record.Fate{a.Fate}, created: a.Created,
		}
		for _, finding := range a.Findings {
			l.rules = append(l.rules, finding.Rule)
		}
		return l
	})
}

func (s *Server) decide(c call) (any, error) {
	var body struct {
		Decision string `json:"decision"`
		Attack   bool   `json:"attack"`
	}
	if err := c.decode(smallBody, &body); err != nil {
		return nil, err
	}
	if body.Decision != "approve" && body.Decision != "deny" {
		return nil, invalid("decision: must be approve or deny")
	}
	if body.Attack && body.Decision != "deny" {
		return nil, invalid("attack: goes with the decision deny")
	}
	id := c.PathValue("id")
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Approvals: true, Revocations: true})
	if err != nil {
		return nil, err
	}
	held, action := waitingCall(view, id)
	if held != nil && body.Decision == "approve" && !s.mayApprove(c.token, held) {
		return nil, forbidden("this call is your own, so someone else must approve it")
	}
	decision := gate.Decide{ID: id, Approve: body.Decision == "approve", Attack: body.Attack, By: c.token.Name, Agents: c.token.Agents}
	answer, err := s.commandFor(c, id, gate.Command{Decide: &decision})
	if err != nil {
		return nil, err
	}
	settled := answer.Approval
	settled.Question = nil
	settled.Fate = record.FateOf(schema.Hold, schema.Gated, record.Sequels[record.Sequel{Type: record.Approval, Outcome: settled.Outcome}])
	if body.Attack {
		settled.Incident = answer.Incident
	}
	return withStatus(*settled, action, view.Revocations), nil
}

// commandFor sends a command to the partition that an approval's or incident's id names.
func (s *Server) commandFor(c call, id string, command gate.Command) (gate.Answer, error) {
	partition, ok := gate.PartitionOf(id)
	if !ok || partition >= pipeline.Partitions {
		return gate.Answer{}, refused(gate.Answer{Error: gate.Unknown, Message: "there is nothing with this id"}, nil)
	}
	answer, err := s.Pipeline.Command(c.Context(), partition, command)
	return answer, refused(answer, err)
}
