package hook

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/remote"
)

const (
	// refusedFile, in the folder of the installations, holds why the service refused the token.
	refusedFile = "refused"
	// gapFile marks a session of which the service will never get all events.
	gapFile = "gap"
)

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
	ctx, cancel := context.WithTimeout(ctx, r.patience())
	defer cancel()
	err := r.connect(ctx)
	if err == nil {
		_, err = r.service.WhoAmI(ctx)
	}
	if _, refused := refusal(err); refused {
		return err
	}
	if err != nil {
		return &last
	}
	_ = os.Remove(own.path(refusedFile)) // or else the next run asks again
	return nil
}

// stopKeeping removes all raw text that waits for the service, and says so.
func (r *run) stopKeeping(refused *remote.Error) error {
	own := memoryOf(r.name, installations)
	trouble := own.write(refusedFile, refused)
	if r.moment == afterTool || r.moment == toolFailed {
		trouble = errors.Join(trouble, r.memory.write(gapFile, true))
	}
	for session := range own.all {
		if session != own {
			trouble = errors.Join(trouble, session.discard())
		}
	}
	kept := "This hook keeps no more events, and has deleted those that waited"
	if trouble != nil {
		kept = "Events that waited may still be in " + enrol.Dir(r.name) + "; delete that folder"
	}
	return fmt.Errorf("the service refuses this machine's token: %w. %s. To go on, get a new token with 'whoasked login --enrol %[3]s' or from an admin, "+
		"and run 'whoasked hook install %[3]s'. To stop, run 'whoasked hook uninstall %[3]s'", refused, kept, r.name)
}

// discard removes a session's unsent events and its waiting prompt.
func (m memory) discard() error {
	names, err := m.list(unsentPrefix)
	if len(names) > 0 {
		err = errors.Join(err, m.write(gapFile, true))
	}
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(m.path(name)))
	}
	if s := m.load(); s.Prompt != nil {
		s.Prompt = nil
		err = errors.Join(err, m.save(s))
	}
	return err
}

// hasGap reports whether the model has read something that the service does not know of. A fork inherits that.
func (r *run) hasGap() (gap bool) {
	r.memory.read(gapFile, &gap)
	if r.state.Session != "" {
		memoryOf(r.name, r.state.Session).read(gapFile, &gap)
	}
	return gap
}
