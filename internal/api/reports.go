package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/store"
)

func (s *Server) reportRoutes() []route {
	return []route{
		{"GET /v1/counts", tokens.Viewer, http.StatusOK, s.counts},
		{"GET /v1/agents", tokens.Viewer, http.StatusOK, s.listAgents},
		{"GET /v1/holds", tokens.Viewer, http.StatusOK, s.holds},
		{"GET /v1/threat-map", tokens.Viewer, http.StatusOK, s.threatMap},
	}
}

// reportFilter leaves out the agents that the token does not oversee.
func (s *Server) reportFilter(c call) (store.Filter, error) {
	f, err := s.storedFilter(c)
	if err != nil || len(c.token.Agents) == 0 {
		return f, err
	}
	all, err := s.Store.Agents(c.Context(), store.Filter{Agent: f.Agent, Session: f.Session, Partly: f.Partly, Since: f.Since})
	f.Agents = slices.DeleteFunc(append([]string{}, all...), func(agent string) bool { return !gate.Oversees(c.token.Agents, agent) })
	return f, err
}

func (s *Server) counts(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	query := c.URL.Query()
	count := store.Count{Of: query.Get("of"), By: strings.FieldsFunc(query.Get("by"), func(r rune) bool { return r == ',' || r == ' ' })}
	if step := query.Get("step"); step != "" {
		if count.Step, err = config.ParseDuration(step); err != nil {
			return nil, invalid("step: must be a duration such as 30s, 5m or 1d")
		}
	}
	result, err := s.Store.Counts(c.Context(), f, count)
	if errors.Is(err, store.ErrBadCount) {
		return nil, invalid(err.Error())
	}
	return result, err
}

func (s *Server) holds(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	return s.Store.Holds(c.Context(), f)
}
