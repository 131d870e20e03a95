package api

import (
	"cmp"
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
	onlyKillSwitch := c.URL.Query().Get("all") == "true"
	theirs := slices.DeleteFunc(view.Revocations, func(r record.Revocation) bool {
		if onlyKillSwitch && !r.All {
			return true
		}
		everyones := r.Agent == "" && r.Session == "" // such as the kill switch
		return !everyones && len(c.token.Agents) > 0 && (r.Agent == "" || !gate.Oversees(c.token.Agents, r.Agent))
	})
	if c.URL.Query().Get("covering") == "true" {
		if f.Agent == "" || f.Session == "" {
			return nil, invalid("covering: needs agent and session")
		}
		holders := s.lineage(c, record.SessionName{Agent: f.Agent, Session: f.Session})
		theirs = slices.DeleteFunc(theirs, func(r record.Revocation) bool {
			return !slices.ContainsFunc(holders, func(h record.SessionName) bool {
				return cmp.Or(r.Agent, h.Agent) == h.Agent && cmp.Or(r.Session, h.Session) == h.Session
			})
		})
		f.Agent, f.Session = "", ""
	}
	return countedPage(theirs, f, func(r record.Revocation) listed {
		return listed{id: r.ID, agent: r.Agent, session: r.Session, tools: []string{r.Tool}, targets: []string{r.Target}, created: r.Created}
	})
}

// lineage is a session and those that it works for, whose revocations hold for it too. Without the store it is only the session.
func (s *Server) lineage(c call, session record.SessionName) []record.SessionName {
	ctx, cancel := context.WithTimeout(c.Context(), storeTimeout)
	defer cancel()
	_ = s.Pipeline.Sync(ctx, StoreFollower)
	line := []record.SessionName{session}
	for gate.Oversees(c.token.Agents, line[len(line)-1].Agent) {
		parent, _ := s.Store.Parent(ctx, line[len(line)-1])
		if parent == nil || slices.Contains(line, *parent) {
			break
		}
		line = append(line, *parent)
	}
	return line
}

// inForce lists the revocations that have one of the scopes.
func (s *Server) inForce(ctx context.Context, scopes ...record.Scope) ([]record.Revocation, error) {
	view, err := s.Pipeline.Query(ctx, gate.Query{Revocations: true})
	return slices.DeleteFunc(view.Revocations, func(r record.Revocation) bool { return !slices.Contains(scopes, r.Scope) }), err
}

var killSwitch = record.Scope{All: true}

func outlasts(r, other record.Revocation) bool {
	return r.Expires.IsZero() || !other.Expires.IsZero() && !r.Expires.Before(other.Expires)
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
	if err := s.settleScope(c.Context(), &revoked.Scope); err != nil {
		return nil, err
	}
	// A caller that hangs up must not leave the revocation half done.
	ctx := context.WithoutCancel(c.Context())
	var earlier []record.Revocation
	if revoked.All {
		earlier = s.earlierSwitches(ctx)
	}
	// There is one kill switch: the one that lasts longest stays. It is spread again, in case that had failed half way.
	if i := slices.IndexFunc(earlier, func(r record.Revocation) bool { return outlasts(r, revoked) }); i >= 0 {
		revoked = earlier[i]
	}
	answer, err := s.Pipeline.Command(ctx, homePartition, gate.Command{Revoke: &gate.Revoke{Revocation: revoked, Stored: true}})
	if err == nil {
		_, err = s.Pipeline.Broadcast(ctx, gate.Command{Revoke: &gate.Revoke{Revocation: revoked, Copy: true, Stored: true}})
	}
	if err != nil {
		return nil, err
	}
	for _, shorter := range earlier {
		if shorter.ID != revoked.ID && outlasts(revoked, shorter) {
			err = cmp.Or(err, s.endRevocation(ctx, shorter.ID, c.token.Name))
		}
	}
	return record.RevocationChange{Revocation: *answer.Revocation, Already: len(earlier) > 0}, err
}

// earlierSwitches gives up soon, since a partition that does not answer must not delay the kill switch.
func (s *Server) earlierSwitches(ctx context.Context) []record.Revocation {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	found, _ := s.inForce(ctx, killSwitch)
	return found
}

func (s *Server) restore(c call) (any, error) {
	revoked, err := s.findRevocation(c.Context(), c.PathValue("id"))
	if err == nil {
		err = s.mayRestore(c.token, revoked)
	}
	if err != nil {
		return nil, err
	}
	if err := s.endRevocation(c.Context(), revoked.ID, c.token.Name); err != nil {
		return nil, err
	}
	change := record.RevocationChange{Revocation: revoked}
	others, err := s.inForce(c.Context(), revoked.Scope, killSwitch)
	for _, other := range others {
		change.Still = append(change.Still, other.ID)
	}
	return change, err
}

func (s *Server) findRevocation(ctx context.Context, id string) (record.Revocation, error) {
	view, err := s.Pipeline.Query(ctx, gate.Query{Revocations: true})
	if err != nil {
		return record.Revocation{}, err
	}
	i := slices.IndexFunc(view.Revocations, func(r record.Revocation) bool { return r.ID == id })
	if i < 0 {
		return record.Revocation{}, notFound("no revocation in force has this id")
	}
	return view.Revocations[i], nil
}

func (s *Server) endRevocation(ctx context.Context, id, by string) error {
	_, err := s.Pipeline.Broadcast(context.WithoutCancel(ctx), gate.Command{Restore: &gate.Restore{ID: id, By: by}})
	return err
}
