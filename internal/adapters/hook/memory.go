package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2"
)

// memory is a session's folder, where one run of the hook leaves word for a later one.
type memory string

const (
	unsentPrefix = "unsent-"
	forgetAfter  = 7 * 24 * time.Hour
)

// openCall is what the hook after a tool cannot tell from its own input.
type openCall struct {
	ID string `json:"id"`
	// Asked says that the agent asked its user, so the call can only have run with their consent.
	Asked bool `json:"asked"`
}

func (m memory) path(name string) string { return filepath.Join(string(m), name) }

func (m memory) open(key string, call openCall) error {
	data, _ := json.Marshal(call)
	if err := os.MkdirAll(string(m), 0o700); err != nil {
		return err
	}
	return os.WriteFile(m.path("call-"+key), data, 0o600)
}

func (m memory) close(key string) (call openCall) {
	if data, err := os.ReadFile(m.path("call-" + key)); err == nil {
		_ = json.Unmarshal(data, &call)
		_ = os.Remove(m.path("call-" + key))
	}
	return call
}

// keep holds events that the service could not take.
func (m memory) keep(batch []byte) error {
	if err := os.MkdirAll(string(m), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(m.path(fmt.Sprintf("%s%020d-%d", unsentPrefix, time.Now().UnixNano(), os.Getpid())), batch, 0o600)
}

// drain sends what was kept, oldest first. Two runs may send the same batch; its events have ids.
func (m memory) drain(send func([]byte) error) error {
	entries, err := os.ReadDir(string(m))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), unsentPrefix) {
			continue
		}
		batch, err := os.ReadFile(m.path(entry.Name()))
		if err == nil {
			err = send(batch)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.Remove(m.path(entry.Name()))
	}
	return nil
}

// forgetOthers removes the folders of sessions that ended long ago.
func (m memory) forgetOthers() {
	all := filepath.Dir(string(m))
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > forgetAfter {
			_ = os.RemoveAll(filepath.Join(all, entry.Name()))
		}
	}
}
