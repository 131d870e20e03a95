package api

import (
	"context"
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/threatmap"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

const threatMapRange = 30 * 24 * time.Hour

func (s *Server) threatMap(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	if f.Since.IsZero() && f.Until.IsZero() {
		f.Since = time.Now().Add(-threatMapRange)
	}
	activity, err := s.Store.Activity(c.Context(), f)
	if err != nil {
		return nil, err
	}
	current, people := s.Policy(), s.people()
	m := threatmap.Build(activity, threatmap.Setup{
		Settings: current.Config.For, HasJob: current.Engine.HasJob,
		Effects: func(tool string) []schema.Effect {
			return current.Engine.Classify(new(detectors.Session), tool, []byte("{}")).Effects
		},
		Approvers: func(agent string) (names []string) {
			for _, token := range people {
				if token.Role.Includes(tokens.Approver) && gate.Oversees(token.Agents, agent) {
					names = append(names, token.Name)
				}
			}
			return names
		},
	}, f.Limit)
	if c.URL.Query().Get("settings") == "false" {
		return m, nil
	}
	trial := profileTrial{Server: s, current: current, calls: backtest.Range{Since: f.Since, Until: f.Until}, oldest: activity.RecentSince}
	err = m.Propose(func(agent string, profile config.Profile) (string, threatmap.Backtest, error) {
		return trial.run(c.Context(), agent, profile)
	})
	return m, err
}

// profileTrial backtests the settings that the threat map proposes.
type profileTrial struct {
	*Server
	current *policy.Policy
	calls   backtest.Range
	// oldest bounds what is read, so that the map takes no longer for a large log.
	oldest time.Time
	past   *backtest.Past
}

func (t *profileTrial) log(ctx context.Context, which record.Selection, visit func(*record.Record)) error {
	if which.Since.Before(t.oldest) && !slices.Contains(which.Types, record.PolicyChange) {
		which.Since = t.oldest
	}
	return t.Store.Records(ctx, which, visit)
}

func (t *profileTrial) run(ctx context.Context, agent string, profile config.Profile) (entry string, found threatmap.Backtest, err error) {
	if t.past == nil {
		if t.past, err = backtest.Recall(ctx, t.log, t.calls); err != nil {
			return "", found, err
		}
	}
	candidate := *t.current
	if candidate.Config, entry, err = candidate.Config.WithProfile(agent, profile); err != nil {
		return "", found, err
	}
	candidate.Digest, t.calls.Agent = "proposed", agent
	result, err := t.past.Run(ctx, t.log, &candidate, t.calls, func(backtest.Change) {})
	return entry, threatmap.Backtest{Calls: result.Calls, Interrupted: result.Stopped, Stricter: result.Stricter, Undetermined: result.Undetermined}, err
}
