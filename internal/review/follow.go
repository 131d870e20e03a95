package review

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/retry"
)

// Pipeline has the calls that wait, and takes the opinions on them.
type Pipeline interface {
	Query(ctx context.Context, query gate.Query) (gate.View, error)
	Command(ctx context.Context, partition int, command gate.Command) (gate.Answer, error)
}

// Follower reviews the calls that wait. The gate is its queue, and the journal only wakes it. So a slow
// model holds no part of the journal back, and a restart finds all that is unanswered and nothing else.
type Follower struct {
	Pipeline Pipeline
	Settings func() *config.Config
	Log      *slog.Logger
}

// allowance counts the questions of one day in UTC. Its JSON is a stored format.
type allowance struct {
	Day   string `json:"day"`
	Asked int    `json:"asked"`
}

// take begins no day anew when the clock is put back.
func (a *allowance) take(now time.Time, most int) bool {
	if today := now.UTC().Format(time.DateOnly); today > a.Day || a.Day > now.UTC().AddDate(0, 0, 1).Format(time.DateOnly) {
		*a = allowance{Day: today}
	}
	if a.Asked >= most {
		return false
	}
	a.Asked++
	return true
}

// run is one spell of the duty.
type run struct {
	Follower
	feed  record.Feed
	today allowance
	// flights has the context of each question under way, by its approval. It ends once the answer is journaled.
	flights map[string]context.Context
	running sync.WaitGroup
}

// Run is a record.Follower.
func (f Follower) Run(ctx context.Context, feed record.Feed) error {
	const idle, busy = 5 * time.Second, 20 * time.Millisecond
	r := &run{Follower: f, feed: feed, flights: map[string]context.Context{}}
	if state := feed.State(); state != nil {
		if err := json.Unmarshal(state, &r.today); err != nil {
			return err
		}
	}
	defer r.running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for due, unsaved, saved := true, false, time.Now(); ; {
		if due {
			if err := r.dispatch(ctx); err != nil {
				return err
			}
		}
		wait, flying := idle, len(r.flights)
		if flying > 0 {
			wait = busy
		}
		records, err := feed.Next(ctx, wait)
		if unsaved = unsaved || len(records) > 0; err == nil && unsaved && (feed.Awaited() || time.Since(saved) >= idle) {
			unsaved, saved, err = false, time.Now(), r.save(ctx)
		}
		if err != nil {
			return err
		}
		maps.DeleteFunc(r.flights, func(_ string, flight context.Context) bool { return flight.Err() != nil })
		due = len(r.flights) < flying || slices.ContainsFunc(records, waits)
	}
}

func waits(r *record.Record) bool { return r.Verdict != nil && r.Verdict.Approval != "" }

func (r *run) save(ctx context.Context) error {
	state, err := json.Marshal(r.today)
	if err != nil {
		return err
	}
	return r.feed.Commit(ctx, state)
}

// dispatch asks the oldest questions that there is room for. It counts them first, which fails if another worker has taken over.
func (r *run) dispatch(ctx context.Context) error {
	all := r.Settings()
	settings := all.Review
	room := settings.MaxInFlight - len(r.flights)
	if room <= 0 {
		return nil
	}
	view, err := r.Pipeline.Query(ctx, gate.Query{Questions: settings.MaxInFlight})
	if err != nil {
		return err
	}
	waiting := slices.DeleteFunc(view.Approvals, func(held record.HeldCall) bool { return r.flights[held.ID] != nil })
	slices.SortFunc(waiting, func(a, b record.HeldCall) int { return a.Created.Compare(b.Created) })
	for _, held := range waiting[:min(len(waiting), room)] {
		answer := func(ctx context.Context) record.Review { return Ask(ctx, settings, held.Question.Text) }
		if !all.Reviews(held.Agent) {
			answer = func(context.Context) record.Review {
				return unasked(settings, "the agent's holds are no longer reviewed")
			}
		} else if !r.today.take(time.Now(), settings.MaxPerDay) {
			answer = func(context.Context) record.Review { return Spent(settings) }
		} else if err := r.save(ctx); err != nil {
			return err
		}
		flight, land := context.WithCancel(ctx)
		r.flights[held.ID] = flight
		r.running.Go(func() {
			defer land()
			r.deliver(ctx, gate.Opinion{ID: held.ID, Review: answer(ctx)})
		})
	}
	return nil
}

// deliver tries until the answer is journaled, so that it is not paid for twice. A question that a shutdown cut short is asked again.
func (r *run) deliver(ctx context.Context, opinion gate.Opinion) {
	if ctx.Err() != nil {
		return
	}
	if opinion.Review.Error != "" {
		r.Log.Warn("a held call got no review, and waits for a person", "approval", opinion.ID, "error", opinion.Review.Error)
	}
	partition, _ := gate.PartitionOf(opinion.ID)
	_ = retry.Do(ctx, 100*time.Millisecond, 3*time.Second, func() error {
		_, err := r.Pipeline.Command(ctx, partition, gate.Command{Review: &opinion})
		return err
	})
}
