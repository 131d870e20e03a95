package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/api/exceptions"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

const previewRange = 7 * 24 * time.Hour

func (s *Server) rolloutRoutes() []route {
	return []route{
		{"GET /v1/records", tokens.Viewer, http.StatusOK, aboutAllAgents(s.streamRecords)},
		{"GET /v1/exceptions", tokens.Viewer, http.StatusOK, aboutAllAgents(s.listExceptions)},
		{"GET /v1/job-drafts", tokens.Viewer, http.StatusOK, aboutAllAgents(s.draftJobs)},
		{"POST /v1/exception-drafts", tokens.Admin, http.StatusOK, s.previewException},
		{"POST /v1/exceptions", tokens.Admin, http.StatusCreated, s.saveException},
		{"DELETE /v1/exceptions/{id}", tokens.Admin, http.StatusOK, s.removeException},
	}
}

func (s *Server) listExceptions(c call) (any, error) {
	f, err := s.storedFilter(c)
	if err != nil {
		return nil, err
	}
	uses, err := s.Store.ExceptionUses(c.Context(), store.Filter{Since: f.Since})
	var list store.Page[record.ExceptionUse]
	for _, e := range s.Policy().Engine.Exceptions() {
		use := uses[e.ID]
		use.Exception, use.Targets = s.withOverlaps(e), slices.Clone(e.Targets)
		for i, target := range use.Targets {
			use.Targets[i], _ = s.Policy().Redactor.Text(target, nil)
		}
		for _, text := range []*string{&use.Target, &use.When, &use.Reason, &use.Flaw} {
			*text, _ = s.Policy().Redactor.Text(*text, nil)
		}
		list.Items = append(list.Items, use)
	}
	return list, err
}

func (s *Server) withOverlaps(e record.Exception) record.Exception {
	if e.File != "" {
		return e
	}
	for _, other := range s.Policy().Engine.Overlapping(e, time.Now()) {
		if name := cmp.Or(other.File, other.ID); !slices.Contains(e.Also, name) {
			e.Also = append(e.Also, name)
		}
	}
	return e
}

// allowance asks that a held call be allowed from now on. It names the call, and
// not an exception, so that nothing wider than the service's own draft can be saved.
type allowance struct {
	Approval string `json:"approval"`
	Agent    string `json:"agent"`
	Session  string `json:"session"`
	Action   string `json:"action"`
	Reason   string `json:"reason"`
	Expires  string `json:"expires"`
}

// draft is the exception for a held call.
type draft struct {
	held *record.Record
	past *backtest.Past
	backtest.Draft
}

func (s *Server) heldCall(c call, request allowance) (*record.Record, error) {
	if request.Approval != "" {
		view, err := s.Pipeline.Query(c.Context(), gate.Query{Approvals: true})
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(view.Approvals, func(a record.HeldCall) bool { return a.ID == request.Approval })
		if i < 0 {
			return nil, notFound("no call waits under this id; name the call by its session and action")
		}
		request.Agent, request.Session, request.Action = view.Approvals[i].Agent, view.Approvals[i].Session, view.Approvals[i].Action
	}
	if request.Session == "" || request.Action == "" {
		return nil, invalid("name the call: give approval, or session and action")
	}
	s.catchUp(c)
	found, err := s.Store.Events(c.Context(), store.Filter{Agent: request.Agent, Session: request.Session, ID: request.Action, Type: string(schema.Action)})
	switch {
	case err != nil:
		return nil, err
	case len(found.Items) == 0 || found.Items[0].Verdict == nil:
		return nil, notFound("no such call is stored")
	case slices.ContainsFunc(found.Items, func(r record.Record) bool { return r.Agent != found.Items[0].Agent }):
		return nil, store.ErrAmbiguous
	}
	return &found.Items[0], nil
}

func (s *Server) draftFor(c call) (d draft, err error) {
	var request allowance
	if err := c.decode(smallBody, &request, exact); err != nil {
		return d, err
	}
	if d.held, err = s.heldCall(c, request); err != nil {
		return d, err
	}
	now := time.Now().UTC().Truncate(time.Second)
	terms := record.Exception{Expires: cmp.Or(request.Expires, now.Add(record.ExceptionLife).Format(time.DateOnly))}
	terms.Reason, _ = s.Policy().Redactor.Text(cmp.Or(request.Reason, "Allowed from now on by "+c.token.Name), nil)
	if end, err := time.Parse(time.DateOnly, terms.Expires); err != nil || end.AddDate(0, 0, 1).Before(now) {
		return d, invalid("expires: write a date such as 2030-01-31 that has not passed")
	}
	since := now.Add(-previewRange)
	if d.held.Received.Before(since) {
		since = d.held.Received
	}
	if d.past, err = backtest.Recall(c.Context(), s.Store.Records, backtest.Range{Agent: d.held.Agent, Since: since}); err != nil {
		return d, err
	}
	if d.past.Attack(d.held) {
		return d, &problem{http.StatusConflict, "not_offered", "no exception is offered: the call was denied as an attack"}
	}
	d.Draft, err = d.past.Draft(d.held, terms)
	if errors.Is(err, backtest.ErrNotOffered) {
		return d, &problem{http.StatusConflict, "not_offered", err.Error()}
	} else if err != nil {
		return d, err
	}
	engine, err := s.Policy().Engine.With([]record.Exception{d.Exception})
	if err != nil {
		return d, err
	}
	all := engine.Exceptions() // which gives it its id
	d.Exception = all[len(all)-1]
	d.By, d.Created = c.token.Name, now
	if i := slices.IndexFunc(all[:len(all)-1], func(e record.Exception) bool { return e.ID == d.ID && now.Before(e.Ends) }); i >= 0 {
		message := fmt.Sprintf("this exception is already in force as %s until %s, for the reason %q; remove that one to change either", d.ID, all[i].Expires, all[i].Reason)
		return d, &problem{http.StatusConflict, "already_in_force", message}
	}
	return d, nil
}

func (s *Server) previewException(c call) (any, error) {
	d, err := s.draftFor(c)
	if err != nil {
		return nil, err
	}
	week := backtest.Range{Agent: d.held.Agent, Since: time.Now().Add(-previewRange)}
	return d.past.Preview(c.Context(), s.Store.Records, week, d.Draft)
}

func (s *Server) saveException(c call) (any, error) {
	d, err := s.draftFor(c)
	if err != nil {
		return nil, err
	}
	ctx, added := context.WithoutCancel(c.Context()), []record.Exception{d.Exception}
	// The audit log comes first, so that no exception is ever in force without its record.
	if err := s.noteExceptions(ctx, "added", c.token.Name, added, d.held); err != nil {
		return nil, err
	}
	err = s.changeSaved(ctx, c.token.Name, func(saved []record.Exception) []record.Exception {
		return append(slices.DeleteFunc(saved, func(old record.Exception) bool { return old.ID == d.ID }), d.Exception)
	})
	if err != nil {
		return nil, errors.Join(err, s.noteExceptions(ctx, "failed", c.token.Name, added, d.held))
	}
	return store.Page[record.Exception]{Items: added}, nil
}

func (s *Server) removeException(c call) (any, error) {
	ctx, named := context.WithoutCancel(c.Context()), func(e record.Exception) bool { return e.ID == c.PathValue("id") }
	var removed []record.Exception
	err := s.changeSaved(ctx, c.token.Name, func(saved []record.Exception) []record.Exception {
		removed = slices.DeleteFunc(slices.Clone(saved), func(e record.Exception) bool { return !named(e) })
		return slices.DeleteFunc(saved, named)
	})
	switch {
	case err != nil:
		return nil, err
	case len(removed) > 0:
		return s.withOverlaps(removed[0]), s.noteExceptions(ctx, "removed", c.token.Name, removed, &record.Record{})
	case slices.ContainsFunc(s.Policy().Engine.Exceptions(), named):
		return nil, &problem{http.StatusConflict, "in_a_file", "this exception is in a rules file; remove it there"}
	}
	return nil, notFound("no saved exception has this id")
}

func (s *Server) changeSaved(ctx context.Context, by string, change func([]record.Exception) []record.Exception) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.Saved.Change(ctx, change); errors.Is(err, exceptions.ErrFull) {
		return &problem{http.StatusConflict, "too_many_exceptions", err.Error()}
	} else if err != nil {
		return err
	}
	return s.ApplySaved(ctx, by)
}

func (s *Server) noteExceptions(ctx context.Context, change, by string, list []record.Exception, held *record.Record) error {
	for _, e := range list {
		note := &record.Record{
			Event:  schema.Event{Type: record.ExceptionChange, Agent: e.Agent, Session: held.Session, Action: held.ID, Tool: held.Tool, By: by, Text: record.RulesFile([]record.Exception{e})},
			Detail: map[string]string{"change": change, "id": e.ID},
		}
		if _, err := s.Pipeline.Command(ctx, held.Partition, gate.Command{Note: note}); err != nil {
			return err
		}
	}
	return nil
}
