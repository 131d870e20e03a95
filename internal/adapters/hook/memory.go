package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/outbox"
)

// memory is a session's folder, where one run of the hook leaves word for a later one.
type memory string

const (
	unsentPrefix = "unsent-"
	callPrefix   = "call-"
	askedPrefix  = "asked-"
	sharedPrefix = "shared-"
	// A shared folder lets a fork or a scheduled prompt be recognised long after its session.
	forgetAfter, forgetSharedAfter = 7 * 24 * time.Hour, 90 * 24 * time.Hour
)

func memoryOf(agent, session string) memory {
	return memory(filepath.Join(enrol.Dir(agent), "sessions", convert.Digest(session)))
}

// sibling is a folder for something that several sessions share.
func (m memory) sibling(kind, name string) memory {
	return m.beside(sharedPrefix + convert.Digest(kind, name))
}

// key stands for the session, in the outbox too.
func (m memory) key() string { return filepath.Base(string(m)) }

func (m memory) beside(key string) memory { return memory(filepath.Join(filepath.Dir(string(m)), key)) }

func (m memory) path(name string) string { return filepath.Join(string(m), name) }

func (m memory) create() error { return os.MkdirAll(string(m), 0o700) }

func (m memory) exists() bool { return m.has("") }

func (m memory) has(name string) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

// write replaces a file in one step. It does not wait for the disk, as it runs for every call.
func (m memory) write(name string, value any) error {
	data, err := json.Marshal(value, convert.Lenient)
	temporary := m.path(fmt.Sprint("new-", os.Getpid()))
	if err = errors.Join(err, m.create()); err == nil {
		err = os.WriteFile(temporary, data, 0o600)
	}
	if err != nil {
		return err
	}
	return os.Rename(temporary, m.path(name))
}

func (m memory) read(name string, into any) {
	if data, err := os.ReadFile(m.path(name)); err == nil {
		_ = json.Unmarshal(data, into, convert.Lenient)
	}
}

func (m memory) list(prefix string) (names []string, err error) {
	entries, err := os.ReadDir(string(m))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

// state is how far a session's transcript has been followed.
type state struct {
	// Session is the one that a fork goes on as.
	Session string           `json:"session,omitzero"`
	Lineage []string         `json:"lineage,omitempty"`
	Version string           `json:"version,omitzero"`
	Read    map[string]int64 `json:"read,omitempty"`
	// Prompt waits for the next hook. The file has it only as Sealed.
	Prompt *prompt `json:"-"`
	Sealed []byte  `json:"sealed_prompt,omitempty"`
	// Unwritten says that the session seems to keep no transcript, so that none is waited for again.
	Unwritten bool `json:"unwritten,omitzero"`
}

func (m memory) load() state {
	s := state{Read: map[string]int64{}}
	m.read("state", &s)
	return s
}

func (m memory) save(s state) error { return m.write("state", s) }

func (m memory) lock(ctx context.Context) (io.Closer, error) {
	if err := m.create(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	lock := flock.New(m.path("lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("waiting for this session's other hooks: %w", err)
	}
	return lock, nil
}

// openCall is what the hook after a tool cannot tell from its own input.
type openCall struct {
	ID string `json:"id"`
	// Asked says that the agent asked its user, so the call can only have run with their consent.
	Asked bool `json:"asked"`
	// Subagent made the call, if one did.
	Subagent string `json:"subagent,omitzero"`
}

func (m memory) open(key string, call openCall) error {
	if call.Asked {
		if err := m.write(askedPrefix+key, call); err != nil {
			return err
		}
	}
	return m.write(callPrefix+key, call)
}

func (m memory) peek(key string) (call openCall) {
	m.read(callPrefix+key, &call)
	return call
}

func (m memory) close(key string) openCall {
	call := m.peek(key)
	_, _ = os.Remove(m.path(callPrefix+key)), os.Remove(m.path(askedPrefix+key))
	return call
}

// unanswered returns, once, the calls that the user was asked about and that have not run.
func (m memory) unanswered(ended func(openCall) bool) (ids []string) {
	names, _ := m.list(askedPrefix)
	for _, name := range names {
		var call openCall
		if m.read(name, &call); ended(call) && os.Remove(m.path(name)) == nil {
			ids = append(ids, call.ID)
		}
	}
	return ids
}

// handOver moves to the outbox the events that earlier releases kept in a session's folder.
func (m memory) handOver(to outbox.Outbox) error {
	names, err := m.list(unsentPrefix)
	for _, name := range names {
		err = errors.Join(err, to.Adopt(m.path(name), strings.TrimPrefix(name, unsentPrefix), m.key()))
	}
	return err
}

// all yields the folders of the agent's sessions, with the time of their last change.
func (m memory) all(yield func(memory, time.Time) bool) {
	parent := filepath.Dir(string(m))
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !yield(memory(filepath.Join(parent, entry.Name())), info.ModTime()) {
			return
		}
	}
}

// renew marks this session as alive, and removes the folders of those that ended long ago.
func (m memory) renew(to outbox.Outbox) {
	_, _ = m.create(), os.Chtimes(string(m), time.Time{}, time.Now())
	for folder, changed := range m.all {
		shared := strings.HasPrefix(filepath.Base(string(folder)), sharedPrefix)
		if !shared && folder.handOver(to) != nil {
			continue
		}
		if age := time.Since(changed); age > forgetSharedAfter || age > forgetAfter && !shared {
			_ = os.RemoveAll(string(folder))
		}
	}
}
