package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

// fateTimeout bounds the wait for the store, without which open incidents are still listed.
const fateTimeout = 3 * time.Second

func (s *Server) listIncidents(c call) (any, error) {
	f, err := s.filter(c)
	state := c.URL.Query().Get("state")
	if err = cmp.Or(err, oneOf("state", state, "open", "closed")); err != nil {
		return nil, err
	}
	var all []record.Incident
	if state == "closed" {
		all, err = s.closedIncidents(c, f)
	} else {
		var view gate.View
		view, err = s.Pipeline.Query(c.Context(), gate.Query{Incidents: true})
		all = view.Incidents
	}
	if err != nil {
		return nil, err
	}
	theirs := slices.DeleteFunc(all, func(i record.Incident) bool { return !gate.Oversees(c.token.Agents, i.Agent) })
	result, err := countedPage(theirs, f, func(i record.Incident) listed {
		l := listed{id: i.ID, agent: i.Agent, session: i.Session, tool: i.Tool, targets: []string{i.Target},
			rules: append([]string{i.Rule}, i.Rules...), severity: i.Severity, created: i.Opened}
		if i.Closed != nil {
			l.created = i.Closed.At
		}
		return l
	})
	s.addFates(c, result.Items)
	return result, err
}

// closedIncidents reads their closures. One from before closures held their incident has only its rule and severity.
func (s *Server) closedIncidents(c call, f store.Filter) (closed []record.Incident, err error) {
	s.catchUp(c)
	which := record.Selection{Types: []schema.Type{record.IncidentClosed}, Agent: f.Agent, Since: f.Since, Until: f.Until}
	err = s.Store.Records(c.Context(), which, func(r *record.Record) {
		if r.Closure == nil {
			return
		}
		i := *cmp.Or(r.Closure.Incident, &record.Incident{Opened: r.Received, Rule: r.Detail["rule"], Severity: schema.Severity(r.Detail["severity"])})
		i.ID, i.Agent, i.Session = r.Incident, r.Agent, r.Session
		i.Closed = &record.Closed{At: r.Received, By: r.By, FalseAlarm: r.Closure.FalseAlarm, Note: r.Closure.Note}
		closed = append(closed, i)
	})
	return closed, err
}

func (s *Server) addFates(c call, incidents []record.Incident) {
	var names []store.CallName
	for _, i := range incidents {
		for _, id := range i.Calls {
			names = append(names, store.CallName{Agent: i.Agent, Session: i.Session, ID: id})
		}
	}
	ctx, cancel := context.WithTimeout(c.Context(), fateTimeout)
	defer cancel()
	// A store that is behind could call a call stopped that has run.
	if len(names) == 0 || s.Pipeline.Sync(ctx, StoreFollower) != nil {
		return
	}
	fates, _ := s.Store.Fates(ctx, names)
	for n := range incidents {
		i := &incidents[n]
		for _, id := range i.Calls {
			if fate := fates[store.CallName{Agent: i.Agent, Session: i.Session, ID: id}]; slices.Index(worstLast, fate) > slices.Index(worstLast, i.Fate) {
				i.Fate, i.Call = fate, id
			}
		}
	}
}

// worstLast ranks the fates of calls that paged, of which one that ran is worse than one that was stopped.
var worstLast = []record.Fate{record.Stopped, record.Waiting, record.Approved, record.Ran, record.WouldStop, record.RanAnyway}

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
