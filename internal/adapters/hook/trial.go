package hook

import (
	"context"

	"github.com/whoasked/whoasked/internal/remote"
)

// observedFile, in the folder of the installations, holds the service's last word on whether it only observes this agent.
const observedFile = "observed"

func (r *run) wasObserved() (observed bool) {
	memoryOf(r.name, installations).read(observedFile, &observed)
	return observed
}

// noteObserved fails only if a trial's end cannot be kept, since the hook would then fail open.
func (r *run) noteObserved(observed bool) error {
	if observed == r.wasObserved() {
		return nil
	}
	if err := memoryOf(r.name, installations).write(observedFile, observed); !observed {
		return err
	}
	return nil
}

// onTrial reports whether a failure may let the agent go on. It asks the service if it can, since the trial may have ended.
func (r *run) onTrial(ctx context.Context) bool {
	if r.Observe || !r.wasObserved() {
		return r.Observe
	}
	ctx, cancel := context.WithTimeout(ctx, observerTimeout)
	defer cancel()
	var who remote.Identity
	err := r.connect(ctx)
	if err == nil {
		who, err = r.service.WhoAmI(ctx)
	}
	observed := who.Observed || err != nil && !remote.Lasting(err)
	return r.noteObserved(observed) == nil && observed
}
