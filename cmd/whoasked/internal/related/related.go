// Package related follows an incident's sources and targets to the other sessions that met them.
package related

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// Leads are what an incident's high and critical findings point at.
type Leads struct {
	Agent, Session             string
	Digests, Passages, Origins []string
	// Targets leaves out those that the user named or the agent looked up.
	Targets []string
	// Query selects the records of those findings.
	Query url.Values
}

// findings is the query for an incident's paging records. A session's incidents share one id, which stands for the latest.
func findings(ctx context.Context, s remote.Service, incident string) (url.Values, error) {
	for _, state := range []string{"open", "closed"} {
		found, _, err := remote.List[record.Incident](ctx, s, "/v1/incidents", url.Values{"id": {incident}, "state": {state}, "order": {"newest"}}, 1)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && (found[0].Closed == nil || found[0].Opened.Before(found[0].Closed.At)) {
			return url.Values{"incident": {incident}, "severity": {string(schema.High)}, "since": {found[0].Opened.Format(time.RFC3339Nano)}}, nil
		}
	}
	return url.Values{"incident": {incident}, "severity": {string(schema.High)}}, nil
}

// Of reads the leads of an incident, open or closed, from the stored records.
func Of(ctx context.Context, s remote.Service, incident string) (leads Leads, err error) {
	query, err := findings(ctx, s, incident)
	if err != nil {
		return leads, err
	}
	leads.Query = maps.Clone(query)
	err = remote.Each(ctx, s, "/v1/events", query, func(r record.Record) error {
		leads.Agent, leads.Session = r.Agent, r.Session
		if r.Type == schema.Source {
			leads.Digests, leads.Origins = with(leads.Digests, r.Digest), with(leads.Origins, r.Origin)
		}
		if r.Cause != nil {
			leads.Digests, leads.Origins = with(leads.Digests, r.Cause.Digest), with(leads.Origins, r.Asker().Origin)
			leads.Passages = with(leads.Passages, r.Cause.Passage)
		}
		for _, target := range r.Targets {
			if target.Suspect() {
				leads.Targets = with(leads.Targets, target.Value)
			}
		}
		return nil
	})
	if err == nil && leads.Agent == "" {
		err = fmt.Errorf("nothing is stored of the incident %q; 'whoasked incidents' lists the open ones", incident)
	}
	return leads, err
}

func with(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Session is another session that met one of the leads.
type Session struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
	User    string `json:"user,omitzero"`
	// Same says what it shares with the incident: text, passage, origin or target.
	Same []string `json:"same"`
	// Calls are those that the source asked for or that used a target, each with what became of it.
	Calls []string  `json:"calls"`
	Last  time.Time `json:"last"`
}

// Sessions lists the other sessions, oldest first. narrow may limit them, such as by since.
func (l Leads) Sessions(ctx context.Context, s remote.Service, narrow func() url.Values) ([]*Session, error) {
	var sessions []*Session
	known := map[[2]string]*Session{}
	for _, lead := range []struct {
		filter, same string
		values       []string
	}{{"digest", "text", l.Digests}, {"passage", "passage", l.Passages}, {"origin", "origin", l.Origins}, {"target", "target", l.Targets}} {
		for _, value := range lead.values {
			query := narrow()
			query.Set(lead.filter, value)
			err := remote.Each(ctx, s, "/v1/events", query, func(r record.Record) error {
				key := [2]string{r.Agent, r.Session}
				if r.Session == "" || key == [2]string{l.Agent, l.Session} {
					return nil
				}
				if known[key] == nil {
					known[key] = &Session{Agent: r.Agent, Session: r.Session, User: r.User}
					sessions = append(sessions, known[key])
				}
				known[key].add(&r, lead.same)
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(sessions, func(a, b *Session) int { return a.Last.Compare(b.Last) })
	return sessions, nil
}

func (s *Session) add(r *record.Record, same string) {
	s.Same = with(s.Same, same)
	if r.Received.After(s.Last) {
		s.Last = r.Received
	}
	if r.Fate != "" {
		s.Calls = with(s.Calls, r.Tool+": "+string(r.Fate))
	}
}
