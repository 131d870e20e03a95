package hook

import (
	"context"
	"os"
	"slices"

	"github.com/whoasked/whoasked/internal/adapters/outbox"
	"github.com/whoasked/whoasked/schema"
)

// These files mark a session of which the service will never get all events. Their content does not matter.
const (
	// unreportedFile is there until the log has a note of the loss.
	unreportedFile = "unreported"
	// lostFile is there until the user speaks again. The service treats a session whose history has expired alike.
	lostFile = "lost"
	// gapFile stays. The events were deleted because the token was refused.
	gapFile = "gap"
)

func (r *run) markLoss(key string) error {
	session := r.memory.beside(key)
	if err := session.write(unreportedFile, true); err != nil {
		return err
	}
	return session.write(lostFile, true)
}

func (r *run) reportLoss(ctx context.Context) error {
	if !r.marked(unreportedFile) {
		return nil
	}
	note, err := r.encode(outbox.LossNote())
	if err == nil {
		err = r.guard.Publish(ctx, note)
	}
	if err == nil {
		r.unmark(unreportedFile)
	}
	return err
}

// marked also looks at the session that a fork came from.
func (r *run) marked(file string) bool {
	return r.memory.has(file) || memoryOf(r.name, r.sessionName()).has(file)
}

func (r *run) unmark(file string) {
	_, _ = os.Remove(r.memory.path(file)), os.Remove(memoryOf(r.name, r.sessionName()).path(file))
}

// distrusts says why a verdict cannot stand, if the model has read something that the service does not know of.
func (r *run) distrusts(verdict schema.Verdict) string {
	onlyReads := verdict.Verdict == schema.Allow && slices.Equal(verdict.Effects, []schema.Effect{schema.EffectRead})
	switch {
	case verdict.Verdict == schema.Deny || verdict.Mode == schema.Observed:
	case r.marked(gapFile):
		return "whoasked cannot judge this session, since some of its events were deleted when this machine's token was refused. " +
			"The user must start a new session."
	case r.marked(lostFile) && !onlyReads:
		return "whoasked lost some of this session's events during an outage, so it allows only reading until the user's next message. " +
			"Ask the user how to go on."
	}
	return ""
}
