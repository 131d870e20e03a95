package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// spreadRevocations announces revocations to executors, and takes those that
// concern other partitions there. It also completes one that a crash cut short.
func (s *Service) spreadRevocations(ctx context.Context, feed record.Feed) error {
	<-s.wired
	return everyBatch(ctx, feed, func() ([]byte, error) { return nil, nil }, func(records []*record.Record) error {
		for _, r := range records {
			if err := s.announce(ctx, r); err != nil {
				return err
			}
			for _, command := range gate.Spread(r) {
				if _, err := s.pipe.Broadcast(ctx, command); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *Service) announce(ctx context.Context, r *record.Record) error {
	type notice struct {
		Type schema.Type `json:"type"`
		record.Revocation
	}
	var notices []notice
	switch {
	case r.Closure != nil:
		for _, restored := range r.Closure.Restored {
			notices = append(notices, notice{record.Restored, restored})
		}
	case r.Type == record.Restored:
		notices = []notice{{record.Restored, *r.Revocation}}
	case r.Revocation != nil:
		notices = []notice{{record.Revoked, *r.Revocation}}
	}
	for _, n := range notices {
		agents, err := s.affected(ctx, n.Scope)
		if err != nil {
			return err
		}
		data, err := json.Marshal(n)
		for _, agent := range agents {
			if err == nil {
				err = s.conn.Publish(subject.Revoked(agent), data)
			}
		}
		if err != nil {
			return fmt.Errorf("announcing a revocation: %w", err)
		}
	}
	return nil
}

func (s *Service) affected(ctx context.Context, scope record.Scope) ([]string, error) {
	if scope.Agent != "" {
		return []string{scope.Agent}, nil
	}
	view, err := s.pipe.Query(ctx, gate.Query{Agents: true, Session: scope.Session})
	for agent := range s.tokens.AgentHashes() {
		if scope.Session == "" && !slices.Contains(view.Agents, agent) {
			view.Agents = append(view.Agents, agent)
		}
	}
	return view.Agents, err
}

// findAnomalies holds each call against its agent's history. That spans
// partitions, so it is done after the verdict and can change none.
func (s *Service) findAnomalies(ctx context.Context, feed record.Feed) error {
	<-s.wired
	history := &detectors.History{}
	if state := feed.State(); state != nil {
		if err := json.Unmarshal(state, history); err != nil {
			return fmt.Errorf("reading the agents' history: %w", err)
		}
	}
	return everyBatch(ctx, feed, func() ([]byte, error) { return json.Marshal(history) }, func(records []*record.Record) error {
		var notes errgroup.Group
		notes.SetLimit(64)
		for _, r := range records {
			if findings := s.policy.Load().Engine.Observe(history, r); len(findings) > 0 {
				notes.Go(func() error {
					_, err := s.pipe.Command(ctx, r.Partition, gate.Command{Note: gate.AnomalyRecord(r, findings)})
					return err
				})
			}
		}
		return notes.Wait()
	})
}

// commitEvery suits work that can safely be done again. Each commit costs an fsync.
const commitEvery = 5 * time.Second

func everyBatch(ctx context.Context, feed record.Feed, state func() ([]byte, error), work func([]*record.Record) error) error {
	for committed, unsaved := time.Now(), false; ; {
		records, err := feed.Next(ctx, commitEvery)
		if err == nil {
			err = work(records)
		}
		if unsaved = unsaved || len(records) > 0; err == nil && unsaved && time.Since(committed) >= commitEvery {
			var data []byte
			if data, err = state(); err == nil {
				committed, unsaved, err = time.Now(), false, feed.Commit(ctx, data)
			}
		}
		if err != nil {
			return err
		}
	}
}
