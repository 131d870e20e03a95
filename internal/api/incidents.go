package api

import (
	"context"
	"slices"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func (s *Server) listIncidents(c call) (any, error) {
	f, err := s.filter(c)
	if err != nil {
		return nil, err
	}
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Incidents: true})
	if err != nil {
		return nil, err
	}
	theirs := slices.DeleteFunc(view.Incidents, func(i record.Incident) bool { return !gate.Oversees(c.token.Agents, i.Agent) })
	return page(theirs, f, func(i record.Incident) listed {
		return listed{id: i.ID, agent: i.Agent, session: i.Session, targets: []string{i.Target}, created: i.Opened}
	})
}

func (s *Server) closeIncident(c call) (any, error) {
	var body struct {
		FalseAlarm bool   `json:"false_alarm"`
		Note       string `json:"note"`
	}
	if c.ContentLength != 0 {
		if err := c.decode(smallBody, &body, exact); err != nil {
			return nil, err
		}
	}
	id := c.PathValue("id")
	if err := s.mayClose(c, id); err != nil {
		return nil, err
	}
	answer, err := s.commandFor(c, id, gate.Command{Close: &gate.Close{ID: id, FalseAlarm: body.FalseAlarm, Note: body.Note, By: c.token.Name}})
	if err != nil {
		return nil, err
	}
	for _, command := range gate.Spread(&record.Record{Event: schema.Event{By: c.token.Name}, Closure: answer.Closure}) {
		if _, err := s.Pipeline.Broadcast(context.WithoutCancel(c.Context()), command); err != nil {
			return nil, err
		}
	}
	return answer.Closure, nil
}

// mayClose need not look at what a false alarm restores, since a rule revokes for its own agent only.
func (s *Server) mayClose(c call, id string) error {
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Incidents: true})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(view.Incidents, func(i record.Incident) bool { return i.ID == id })
	if i < 0 {
		return refused(gate.Answer{Error: gate.Unknown, Message: "there is no open incident with this id"}, nil)
	}
	return s.mayRespond(c.token, view.Incidents[i].Agent)
}
