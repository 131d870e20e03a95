package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

// storeTimeout bounds the wait for the store, without which open incidents are still listed.
const storeTimeout = 3 * time.Second

func (s *Server) listIncidents(c call) (any, error) {
	f, err := s.filter(c)
	state, order := c.URL.Query().Get("state"), c.URL.Query().Get("sort")
	if err = cmp.Or(err, oneOf("state", state, "open", "closed"), oneOf("sort", order, "time", "worst")); err != nil {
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
	known := f // what can be told without the calls
	known.Tool, known.Target, known.Fate, known.Until = "", "", "", time.Time{}
	var theirs []*incident
	for _, i := range all {
		if one := (&incident{Incident: i}); gate.Oversees(c.token.Agents, i.Agent) && one.listed().passes(known) {
			theirs = append(theirs, one)
		}
	}
	worstFirst := order == "worst"
	byCalls := worstFirst || known.Tool != f.Tool || known.Target != f.Target || known.Fate != f.Fate || !f.Until.IsZero()
	if byCalls {
		if err := s.addCalls(c.Context(), theirs); err != nil && f.Fate != "" {
			return nil, err
		}
	}
	f.NewestFirst = f.NewestFirst || worstFirst
	result, err := countedPage(theirs, f, func(i *incident) listed {
		l := i.listed()
		if worstFirst {
			l.rank = fmt.Sprint(harm(i.Fate), i.Severity.Rank())
		}
		return l
	})
	if !byCalls {
		_ = s.addCalls(c.Context(), result.Items)
	}
	return result, err
}

// incident adds every call that paged, as the store has them.
type incident struct {
	record.Incident
	calls []record.Hit
}

func (i *incident) listed() listed {
	l := listed{
		id: i.ID, agent: i.Agent, session: i.Session, tools: []string{i.Tool}, targets: []string{i.Target},
		rules: append([]string{i.Rule}, i.Rules...), severity: i.Severity, created: i.Opened,
	}
	if i.Closed != nil {
		l.created = i.Closed.At
	}
	for _, call := range i.calls {
		l.tools, l.targets = append(l.tools, call.Tool), append(l.targets, valuesOf(call.Targets)...)
		l.fates, l.dated = append(l.fates, call.Fate), append(l.dated, call.Time)
	}
	return l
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

// addCalls leaves the incidents without calls if the store fails, or is behind and could call a call stopped that has run.
func (s *Server) addCalls(ctx context.Context, incidents []*incident) error {
	if len(incidents) == 0 {
		return nil
	}
	ids, since := []string{}, incidents[0].Opened
	for _, i := range incidents {
		ids = append(ids, i.ID)
		if i.Opened.Before(since) {
			since = i.Opened
		}
	}
	const perIncident = time.Millisecond
	waiting, cancel := context.WithTimeout(ctx, storeTimeout+time.Duration(len(incidents))*perIncident)
	defer cancel()
	var calls map[string][]record.Hit
	err := s.Pipeline.Sync(waiting, StoreFollower)
	if err == nil {
		calls, err = s.Store.PagedCalls(waiting, slices.Compact(slices.Sorted(slices.Values(ids))), since)
	}
	for _, i := range incidents {
		i.take(calls[i.ID])
	}
	return err
}

// take picks its own from the calls of all its session's incidents.
func (i *incident) take(calls []record.Hit) {
	for _, call := range calls {
		if call.Received.Before(i.Opened) || i.Closed != nil && call.Received.After(i.Closed.At) {
			continue
		}
		i.calls = append(i.calls, call)
		if harm(call.Fate) > harm(i.Fate) {
			i.Worst, i.Fate, i.Call = &call, call.Fate, call.Action
		}
	}
	i.Version = fmt.Sprintf("%x-%d%d", i.Opened.UnixMicro(), i.Severity.Rank(), harm(i.Fate))
}

// harm ranks the fates of calls that paged, of which one that ran is worse than one that was stopped.
func harm(fate record.Fate) int {
	return 1 + slices.Index([]record.Fate{
		record.Stopped, record.Waiting, record.WouldStop, record.Approved, record.Ran, record.RanUnchecked, record.RanAnyway,
	}, fate)
}

func (s *Server) closeIncident(c call) (any, error) {
	var body struct {
		FalseAlarm bool   `json:"false_alarm"`
		Note       string `json:"note"`
		Version    string `json:"version"`
	}
	if c.ContentLength != 0 {
		if err := c.decode(smallBody, &body, exact); err != nil {
			return nil, err
		}
	}
	id := c.PathValue("id")
	if err := s.mayClose(c, id, body.Version); err != nil {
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
func (s *Server) mayClose(c call, id, version string) error {
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Incidents: true})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(view.Incidents, func(i record.Incident) bool { return i.ID == id })
	if i < 0 {
		return refused(gate.Answer{Error: gate.Unknown, Message: "there is no open incident with this id"}, nil)
	}
	current := &incident{Incident: view.Incidents[i]}
	if err := s.mayRespond(c.token, current.Agent); err != nil || version == "" {
		return err
	}
	_ = s.addCalls(c.Context(), []*incident{current}) // an incident can be closed while the store is down
	if current.Version != version {
		return &problem{http.StatusConflict, "changed", "the incident has changed since you saw it; look at it again before you close it"}
	}
	return nil
}
