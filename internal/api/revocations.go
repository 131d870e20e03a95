package api

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
)

// homePartition lists and records what operators revoke. The others hold copies.
const homePartition = 0

func randomID(prefix string) string {
	random := make([]byte, 10)
	rand.Read(random)
	return prefix + hex.EncodeToString(random)
}

func (s *Server) listRevocations(c call) (any, error) {
	f, err := s.filter(c)
	if err != nil {
		return nil, err
	}
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Revocations: true})
	if err != nil {
		return nil, err
	}
	return page(view.Revocations, f, func(r record.Revocation) listed {
		return listed{id: r.ID, agent: r.Agent, session: r.Session, targets: []string{r.Target}, created: r.Created}
	})
}

// revoke returns when every partition has journaled the revocation.
func (s *Server) revoke(c call) (any, error) {
	var body struct {
		record.Scope
		TTL    string `json:"ttl"`
		Reason string `json:"reason"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	revoked := record.Revocation{ID: randomID("rv-"), Scope: body.Scope, Reason: body.Reason, By: c.token.Name, Created: time.Now().UTC().Truncate(time.Microsecond)}
	if body.TTL != "" {
		ttl, err := config.ParseDuration(body.TTL)
		if err != nil {
			return nil, invalid("ttl: " + err.Error())
		}
		revoked.Expires = revoked.Created.Add(ttl)
	}
	if err := s.checkScope(c.Context(), body.Scope); err != nil {
		return nil, err
	}
	// A caller that hangs up must not leave the revocation half done.
	ctx := context.WithoutCancel(c.Context())
	answer, err := s.Pipeline.Command(ctx, homePartition, gate.Command{Revoke: &gate.Revoke{Revocation: revoked}})
	if err == nil {
		_, err = s.Pipeline.Broadcast(ctx, gate.Command{Revoke: &gate.Revoke{Revocation: revoked, Copy: true}})
	}
	return answer.Revocation, err
}

// checkScope refuses a scope that would stop nothing, such as a misspelt agent.
func (s *Server) checkScope(ctx context.Context, scope record.Scope) error {
	switch {
	case scope == record.Scope{}:
		return invalid(`name an agent, session, tool, effect or target, or send {"all":true}`)
	case scope.All && scope != record.Scope{All: true}:
		return invalid("all: cannot be combined with a narrower scope")
	case scope.Effect != "" && scope.Effect != record.SensitiveEffects && !scope.Effect.Valid():
		return invalid("effect: must be read, fetch, write, send, pay, delete, grant, exec or sensitive")
	case scope.Session == "" && (scope.Agent == "" || s.Tokens.AgentHashes()[scope.Agent] != ""):
		return nil
	}
	// The session's first events may be acknowledged and not yet judged.
	if _, err := s.Pipeline.Broadcast(ctx, gate.Command{}); err != nil {
		return err
	}
	view, err := s.Pipeline.Query(ctx, gate.Query{Agents: true, Session: scope.Session})
	switch {
	case err != nil || slices.Contains(view.Agents, scope.Agent) || scope.Agent == "" && len(view.Agents) > 0:
		return err
	case scope.Session == "":
		return notFound("there is no such agent: it has no token and has published nothing")
	}
	return notFound("there is no such session; check the session's and the agent's name")
}

func (s *Server) restore(c call) (any, error) {
	id := c.PathValue("id")
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Revocations: true})
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(view.Revocations, func(r record.Revocation) bool { return r.ID == id })
	if i < 0 {
		return nil, notFound("no revocation in force has this id")
	}
	_, err = s.Pipeline.Broadcast(context.WithoutCancel(c.Context()), gate.Command{Restore: &gate.Restore{ID: id, By: c.token.Name}})
	return view.Revocations[i], err
}
