// Package outbox keeps on disk what a hook or proxy needs in order to get through an outage:
// the events that the service has not taken, and the service's last word on the agent.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

// maxBytes bounds the disk that an outage can take.
const maxBytes = 256 << 20

// Outbox belongs to one adapter. Several processes may use it at once.
type Outbox struct {
	// Name, Data and Observe are the adapter's name and flags.
	Name, Data string
	Observe    bool
	// Lost is told the key of a session whose events will never arrive.
	Lost func(key string) error
}

// letter is one file of events. Its name, ORDER.KEY.AGENT, is a stored format. KEY stands for the session.
// A letter with an AGENT is an envelope that only the service can open. One without is JSON Lines.
type letter struct{ path, key, agent string }

func (o Outbox) dir() string { return filepath.Join(enrol.Dir(o.Name), "outbox") }

// letters are listed oldest first.
func (o Outbox) letters() (all []letter, err error) {
	entries, err := os.ReadDir(o.dir())
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "."); len(parts) == 4 && parts[0] != "" && parts[3] == "json" {
			all = append(all, letter{filepath.Join(o.dir(), entry.Name()), parts[1], parts[2]})
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return all, err
}

func (o Outbox) pathOf(order, key, agent string) string {
	return filepath.Join(o.dir(), strings.Join([]string{order, key, agent, "json"}, "."))
}

// Keep writes events of one session to the disk, never as they are. If it cannot, Lost is told.
func (o Outbox) Keep(standing guard.Standing, key string, events []emit.Event) error {
	for _, batch := range emit.Batches(events) {
		if err := o.keep(standing, key, batch); err != nil {
			return errors.Join(fmt.Errorf("the events cannot be kept for later: %w", err), o.Lost(key))
		}
	}
	return nil
}

func (o Outbox) keep(standing guard.Standing, key string, batch []emit.Event) (err error) {
	var data []byte
	if len(standing.EnvelopeKey) > 0 {
		data, err = enclose(standing.EnvelopeKey, batch)
	} else { // this machine has never reached the service
		standing.Agent = ""
		data, err = redacted(batch)
	}
	if err = errors.Join(err, os.MkdirAll(o.dir(), 0o700)); err != nil {
		return err
	}
	if o.size()+int64(len(data)) > maxBytes {
		return errors.New("256 MiB of them already wait in " + o.dir())
	}
	return maybe.WriteFile(o.pathOf(fmt.Sprintf("%020d-%d", time.Now().UnixNano(), os.Getpid()), key, standing.Agent), data, 0o600)
}

func enclose(key []byte, batch []emit.Event) ([]byte, error) {
	envelope, err := keyring.CloseEnvelope(key, emit.Lines(batch))
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string][]byte{"envelope": envelope})
}

func (o Outbox) size() (bytes int64) {
	all, _ := o.letters()
	for _, l := range all {
		if info, err := os.Stat(l.path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

// Adopt takes over a file of JSON Lines. Its order is the time at which it was written, as Keep spells it.
func (o Outbox) Adopt(path, order, key string) error {
	err := errors.Join(os.MkdirAll(o.dir(), 0o700), os.Rename(path, o.pathOf(order, key, "")))
	if errors.Is(err, fs.ErrNotExist) { // another process was quicker
		return nil
	}
	return err
}

// Send gives the service what waits for these sessions.
func (o Outbox) Send(ctx context.Context, service remote.Service, keys ...string) error {
	return o.send(ctx, service, func(l letter) bool { return slices.Contains(keys, l.key) })
}

// SendAll gives the service what waits for any session of this agent, such as one that ended during the outage.
func (o Outbox) SendAll(ctx context.Context, service remote.Service, agent string) error {
	return o.send(ctx, service, func(l letter) bool { return l.agent == agent || l.agent == "" })
}

// send may repeat what another process is sending. The events have ids.
func (o Outbox) send(ctx context.Context, service remote.Service, wanted func(letter) bool) error {
	all, err := o.letters()
	if err != nil {
		return err
	}
	for _, l := range all {
		if !wanted(l) {
			continue
		}
		route := "/v1/envelopes"
		if l.agent == "" {
			route = "/v1/events"
		}
		data, err := os.ReadFile(l.path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		unreadable := err != nil
		if !unreadable {
			err = service.Do(ctx, http.MethodPost, route, data, nil)
		}
		if unreadable || isDamaged(err) {
			err = o.Lost(l.key)
		}
		if err != nil {
			return err
		}
		_ = os.Remove(l.path) // or else it is sent again
	}
	return nil
}

// isDamaged reports whether the service itself, and no proxy before it, has found that it can never take a letter.
func isDamaged(err error) bool {
	refusal, ok := errors.AsType[*remote.Error](err)
	return ok && refusal.Code != "http_error" &&
		(refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusRequestEntityTooLarge)
}

// Discard deletes all that waits.
func (o Outbox) Discard() error {
	all, err := o.letters()
	for _, l := range all {
		err = errors.Join(err, o.Lost(l.key), os.RemoveAll(l.path))
	}
	return err
}

// LossNote stands in the log for events that were lost. It is an outsider's source, since one of them may have been.
func LossNote() schema.Event {
	return schema.Event{
		Type: schema.Source, Kind: convert.KindResult, Origin: "whoasked:lost-events",
		Text: "Some events of this session were lost on the agent's machine while they waited for the service.",
	}
}
