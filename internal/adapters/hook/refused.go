package hook

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/remote"
)

// refusedFile, in the folder of the installations, holds why the service refused the token.
const refusedFile = "refused"

// refusal returns the service's own word that the token does not work. A proxy's 401 has another code.
func refusal(err error) (*remote.Error, bool) {
	refused, ok := errors.AsType[*remote.Error](err)
	return refused, ok && refused.Code == "unauthorized"
}

// readmit fails until a token works again, so that a machine that was offboarded keeps nothing, even while it is offline.
func (r *run) readmit(ctx context.Context) error {
	var last remote.Error
	own := memoryOf(r.name, installations)
	if own.read(refusedFile, &last); last.Code == "" {
		return nil
	}
	_, err := r.guard.Greet(ctx)
	if _, refused := refusal(err); refused {
		return err
	}
	if err != nil {
		return &last
	}
	_ = os.Remove(own.path(refusedFile)) // or else the next run asks again
	return nil
}

// stopKeeping removes all that waits for the service, and says so.
func (r *run) stopKeeping(refused *remote.Error) error {
	own := memoryOf(r.name, installations)
	trouble := own.write(refusedFile, refused)
	if r.moment == afterTool || r.moment == toolFailed {
		trouble = errors.Join(trouble, r.memory.write(gapFile, true))
	}
	for session := range own.all {
		trouble = errors.Join(trouble, session.handOver(r.outbox), session.dropPrompt())
	}
	waiting := r.outbox
	waiting.Lost = func(key string) error { return own.beside(key).write(gapFile, true) }
	trouble = errors.Join(trouble, waiting.Discard())
	kept := "This hook keeps no more events, and has deleted those that waited"
	if trouble != nil {
		kept = "Events that waited may still be in " + enrol.Dir(r.name) + "; delete that folder"
	}
	return fmt.Errorf("the service refuses this machine's token: %w. %s. To go on, get a new token with 'whoasked login --enrol %[3]s' or from an admin, "+
		"and run 'whoasked hook install %[3]s'. To stop, run 'whoasked hook uninstall %[3]s'", refused, kept, r.name)
}

func (m memory) dropPrompt() error {
	s := m.load()
	if s.Sealed == nil {
		return nil
	}
	s.Sealed = nil
	return m.save(s)
}
