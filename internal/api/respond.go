package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
)

func forbidden(message string) *problem { return &problem{http.StatusForbidden, "forbidden", message} }

// mayRespond says why a token cannot close an agent's incidents or restore its sessions.
func (s *Server) mayRespond(token tokens.Token, agent string) error {
	if len(token.Agents) > 0 && (agent == "" || !gate.Oversees(token.Agents, agent)) {
		return forbidden("this token is limited to other agents")
	}
	// A browser writes its tabs' storage to the disk, where the person's own agent can read it.
	if token.SignIn != "" && token.Role != tokens.Admin && s.owns(token, agent) {
		return forbidden("this agent is your own, so another responder must do this, or you by the link in the agent's denial")
	}
	return nil
}

// mayRestore lets a responder end what holds for one session, and what a rule revoked for one agent.
func (s *Server) mayRestore(token tokens.Token, r record.Revocation) error {
	switch {
	case token.Role == tokens.Admin:
		return nil
	case r.Session == "" && (r.Agent == "" || !gate.Automatic(r)):
		return forbidden("the revocation " + r.ID + " is wider than a session, so only an admin can end it")
	}
	return s.mayRespond(token, r.Agent)
}

// person is who acts with a token, as far as is known.
func person(token tokens.Token) string { return cmp.Or(token.Owner, token.Name) }

func (s *Server) owns(token tokens.Token, agent string) bool {
	theirs, _ := s.Tokens.Find(agent)
	return theirs.BelongsTo(person(token))
}

// mayApprove keeps a person from approving their own call, where that is forbidden.
func (s *Server) mayApprove(token tokens.Token, held *record.HeldCall) bool {
	own := s.owns(token, held.Agent) || strings.EqualFold(held.User, person(token))
	return !own || !s.Policy().Config.For(held.Agent).OthersApprove()
}

// people returns who may act now: the tokens that have not expired, and the provider's groups as if each were a token.
func (s *Server) people() []tokens.Token {
	all := slices.DeleteFunc(s.Tokens.List(), func(t tokens.Token) bool { return t.State(time.Now()) == tokens.Expired })
	for _, group := range s.Policy().Config.Groups {
		all = append(all, tokens.Token{Name: "group " + group.Name, Role: tokens.Role(group.Role), Agents: group.Agents})
	}
	return all
}
