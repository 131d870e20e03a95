package outbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/internal/remote"
)

// standingFile is named for all that decides who is asking, so that one agent's trial never covers another.
func (o Outbox) standingFile() string {
	saved, _ := enrol.Saved(o.Name)
	given := os.Getenv(remote.TokenVariable)
	if given == saved.Token { // as while installing
		given = ""
	}
	return filepath.Join(enrol.Dir(o.Name), "standing", convert.Digest(saved.Token, given, o.Data, fmt.Sprint(o.Observe)))
}

// Recall implements guard.Memory. A missing or damaged file means that the agent is enforced.
func (o Outbox) Recall() guard.Standing {
	var standing guard.Standing
	if data, err := os.ReadFile(o.standingFile()); err != nil || json.Unmarshal(data, &standing) != nil {
		return guard.Standing{}
	}
	return standing
}

// Remember implements guard.Memory.
func (o Outbox) Remember(standing guard.Standing) error {
	file := o.standingFile()
	data, err := json.Marshal(standing)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o700)); err == nil {
		err = maybe.WriteFile(file, data, 0o600)
	}
	if err != nil {
		_ = os.Remove(file) // a full disk must not keep a trial going
	}
	return err
}
