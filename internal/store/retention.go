package store

import (
	"cmp"
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

const sweepEvery = 10 * time.Minute

// expire deletes the days that have passed retention. The cut is committed and
// signed first, so that a verifier can tell retention from removal.
func (w *writer) expire(ctx context.Context) error {
	if err := w.withdrawFutureCut(ctx); err != nil {
		return err
	}
	if w.options.Retention <= 0 || len(w.state.Heads) == 0 {
		w.state.Elapsed = elapsed{}
		return nil
	}
	if w.swept != nil && w.uptime()-*w.swept < sweepEvery {
		return nil
	}
	var newest evidence.Micros
	for _, head := range w.state.Heads {
		newest = max(newest, head.Received)
	}
	if err := w.passTime(ctx, newest); err != nil {
		return err
	}
	due := evidence.Micros(w.state.Elapsed.sure().Add(-w.options.Retention).UnixMicro())
	cut := min(due, newest+day) / day * day

	bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	days, err := w.daysBefore(bounded, "records", "received", max(cut, w.state.Cut))
	if err == nil && len(days) > 0 {
		w.state.Cut = max(cut, w.state.Cut)
		if err := w.commit(ctx); err != nil {
			return err
		}
		if !w.checkpoint(ctx) {
			return nil
		}
		err = w.dropDays(bounded, "records", days)
	}
	// Counting from the newest checkpoint keeps that one, which carries the cut.
	if err == nil && !w.unsigned && !w.checkpointed.IsZero() {
		before := min(due, evidence.Micros(w.checkpointed.Add(-w.options.Retention).UnixMicro()))
		if days, err = w.daysBefore(bounded, "checkpoints", "time", before/day*day); err == nil {
			err = w.dropDays(bounded, "checkpoints", days)
		}
	}
	if err != nil && ctx.Err() == nil {
		w.log.Warn("expired rows were not deleted; trying again later", "error", err)
	}
	return nil
}

// passTime reads the clock. A log that has no last reading goes by its newest row.
func (w *writer) passTime(ctx context.Context, newest evidence.Micros) error {
	uptime, elapsed := w.uptime(), &w.state.Elapsed
	ran := uptime - *cmp.Or(w.swept, &uptime)
	w.swept, elapsed.Seen = &uptime, cmp.Or(elapsed.Seen, newest)
	if elapsed.pass(w.now(), ran, w.options.Retention) {
		w.log.Warn("the clock has jumped ahead, or the service was stopped for long; retention catches up slowly", "sure", elapsed.sure())
	}
	w.saved.Elapsed = *elapsed
	return w.saved.save(ctx, w.feed.Save)
}

// withdrawFutureCut undoes the work of a clock that was ahead and has come back. Its cut would take every new row.
func (w *writer) withdrawFutureCut(ctx context.Context) error {
	if !w.state.Cut.Time().After(w.now()) {
		return nil
	}
	w.log.Warn("retention has run with a clock that was ahead, and may have deleted rows early", "cut", w.state.Cut.Time())
	w.state.Withdraw(w.state.Heads)
	if err := w.commit(ctx); err != nil {
		return err
	}
	w.checkpoint(ctx)
	return nil
}

func (s *Store) daysBefore(ctx context.Context, table, column string, cut evidence.Micros) (days []string, err error) {
	var q query
	q.where(column+" < %s", q.time(cut))
	var id string
	err = s.each(ctx, "SELECT DISTINCT _partition_id FROM "+table+q.conditions()+" ORDER BY _partition_id", q.args, []any{&id}, func() { days = append(days, id) })
	return days, err
}

func (s *Store) dropDays(ctx context.Context, table string, days []string) error {
	ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"max_partition_size_to_drop": 0}))
	for _, id := range days {
		if err := s.conn.Exec(ctx, "ALTER TABLE "+table+" DROP PARTITION ID {day:String}", clickhouse.Named("day", id)); err != nil {
			return err
		}
		s.log.Info("deleted a day that has passed retention", "table", table, "day", id)
	}
	return nil
}
