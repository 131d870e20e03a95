package api

import (
	"cmp"
	"time"

	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/internal/rollout/readiness"
	"github.com/whoasked/whoasked/internal/store"
)

// draftJobs says what has become common since each agent's job was written, with what adding it would have done. It changes nothing.
func (s *Server) draftJobs(c call) (any, error) {
	f, err := s.storedFilter(c)
	if err != nil {
		return nil, err
	}
	s.catchUp(c)
	calls := backtest.Range{Agent: f.Agent, Since: cmp.Or(f.Since, time.Now().Add(-previewRange))}
	report, err := readiness.OfStored(c.Context(), s.Store.Records, calls)
	if err != nil {
		return nil, err
	}
	var list store.Page[*readiness.JobChange]
	for _, agent := range report.Agents {
		if agent.Job != nil {
			list.Items = append(list.Items, agent.Job)
		}
	}
	return list, nil
}
