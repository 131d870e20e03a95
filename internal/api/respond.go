package api

import (
	"net/http"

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
