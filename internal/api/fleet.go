package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

const (
	silenceRule = "agent-silent"
	// silenceSession holds an agent's findings of silence, so that they are one incident.
	silenceSession = "whoasked-silence"
)

func (s *Server) listAgents(c call) (any, error) {
	s.catchUp(c)
	agents, err := s.fleet(c.Context())
	name := c.URL.Query().Get("agent")
	theirs := slices.DeleteFunc(agents, func(a record.Coverage) bool {
		return !gate.Oversees(c.token.Agents, a.Name) || name != "" && a.Name != name
	})
	if c.URL.Query().Get("sort") == "worst" {
		slices.SortStableFunc(theirs, byConcern)
	}
	return store.Page[record.Coverage]{Items: theirs}, err
}

// byConcern puts agents in the order of their states, and then the one that has been quiet longest first.
func byConcern(a, b record.Coverage) int {
	never := new(time.Time)
	byState := slices.Index(record.AgentStates, a.State) - slices.Index(record.AgentStates, b.State)
	return cmp.Or(byState, cmp.Or(a.LastSeen, never).Compare(*cmp.Or(b.LastSeen, never)))
}

func (s *Server) fleet(ctx context.Context) (agents []record.Coverage, err error) {
	events, err := s.Store.Latest(ctx, "")
	if err != nil {
		return nil, err
	}
	installations, err := s.Store.Latest(ctx, record.HookSession)
	now := time.Now()
	for _, token := range s.Tokens.List() {
		if token.Role != tokens.Agent {
			continue
		}
		settings, event, installation := s.Policy().Config.For(token.Name), events[token.Name], installations[token.Name]
		a := record.Coverage{
			Name: token.Name, Owner: token.Owner, Expires: token.Expires, Profile: string(settings.Profile),
			Kind: cmp.Or(event.Attrs["agent.kind"], installation.Attrs["agent.kind"]), Version: event.Attrs["agent.version"],
			Hooks: map[string]string{record.HookInstalled: "installed", record.HookRemoved: "removed"}[installation.Kind], HooksSince: installation.Received,
		}
		if event.Observe && event.Observed {
			a.Profile = string(config.Observe)
		}
		quietSince := token.Created
		if !event.Received.IsZero() {
			a.LastSeen = &event.Received
			quietSince = slices.MaxFunc([]time.Time{quietSince, event.Received}, time.Time.Compare)
		}
		// One that still reports after a removal has another hook.
		removed := a.Hooks == "removed" && event.Session == record.HookSession
		expired := token.State(now) == tokens.Expired
		a.Silent = settings.Silence > 0 && !expired && (removed || now.Sub(quietSince) > time.Duration(settings.Silence))
		a.State = record.AgentStates[slices.Index([]bool{a.Silent, expired, a.Hooks == "removed", a.LastSeen == nil, true}, true)]
		agents = append(agents, a)
	}
	return agents, err
}

// NoteSilence raises a finding for each silence that raised does not have yet. Several workers may do so, since the gate drops a repeat.
func (s *Server) NoteSilence(ctx context.Context, raised map[string]string) error {
	// A store that is behind would make every agent look silent.
	if err := s.Pipeline.Sync(ctx, StoreFollower); err != nil {
		return err
	}
	agents, err := s.fleet(ctx)
	if err != nil {
		return err
	}
	for _, a := range agents {
		id, summary := "silent-from-the-start", "The agent has never reported."
		if a.LastSeen != nil {
			id, summary = "silent-"+strconv.FormatInt(a.LastSeen.UnixMicro(), 36), "The agent has not reported since "+a.LastSeen.UTC().Format(time.DateTime)+" UTC."
		}
		if !a.Silent || raised[a.Name] == id {
			continue
		}
		if a.Hooks == "removed" {
			summary += " Its hooks were removed."
		}
		note := &record.Record{
			Event:   schema.Event{Type: record.Anomaly, Agent: a.Name, Session: silenceSession, ID: id, User: a.Owner},
			Noticed: []schema.Finding{{ID: a.Name + "-" + id, Rule: silenceRule, Severity: schema.High, Summary: summary, Evidence: []string{id}}},
		}
		if _, err := s.Pipeline.Command(ctx, s.Pipeline.PartitionOf(a.Name, silenceSession), gate.Command{Note: note}); err != nil {
			return err
		}
		raised[a.Name] = id
	}
	return nil
}
