package backtest

import (
	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

type session struct {
	trace          detectors.Trace
	cwd            string
	asked, granted bool
	// revokedByRule says that a rule revoked something here, and unrevoked that the candidate might not have.
	revokedByRule, unrevoked bool
	charged                  []charged
}

func (s *session) note(r *record.Record) {
	s.revokedByRule = s.revokedByRule || r.Revocation != nil
	if r.Type == schema.Request {
		s.asked, s.granted = true, s.granted || r.Grants != nil || r.Parent != ""
		if r.Cwd != "" {
			s.cwd = r.Cwd
		}
	}
}

// sessions keeps memory flat. It forgets a session once one or two generations of others have come since its last record.
type sessions struct {
	generation    int
	recent, older map[[2]string]*session
}

func (all *sessions) of(r *record.Record) *session {
	key := [2]string{r.Agent, r.Session}
	s := all.recent[key]
	if s != nil {
		return s
	}
	if s = all.older[key]; s == nil {
		s = &session{}
	}
	if all.recent == nil || len(all.recent) >= all.generation {
		all.recent, all.older = map[[2]string]*session{}, all.recent
	}
	all.recent[key] = s
	return s
}
