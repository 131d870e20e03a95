package gate

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Entry is one step of a partition's journal.
type Entry struct {
	// Record goes to the store and to alerts. It is nil when only the gate's state changed.
	Record *record.Record
	change *change
}

// change is the journal's private half of an entry. Its JSON is a stored format.
type change struct {
	At            time.Time      `json:"at"`
	Session       *sessionChange `json:"session,omitzero"`
	Approval      *Approval      `json:"approval,omitzero"`
	Revoke        []revocation   `json:"revoke,omitempty"`
	Restore       []string       `json:"restore,omitempty"`
	Incident      *incident      `json:"incident,omitzero"`
	CloseIncident string         `json:"close_incident,omitzero"`
}

type sessionChange struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	// Starts begins the session anew; Lost adds that an earlier part of it is forgotten.
	Starts   bool `json:"starts,omitzero"`
	Lost     bool `json:"lost,omitzero"`
	Impaired bool `json:"impaired,omitzero"`

	// Event is redacted, but whole whatever the capture level.
	Event  *schema.Event `json:"event,omitzero"`
	Facts  []byte        `json:"facts,omitempty"`
	Ruling schema.Ruling `json:"ruling,omitzero"`
	Hidden []string      `json:"hidden,omitempty"`

	Seen      map[string]*seen `json:"seen,omitempty"`
	Authority *authority       `json:"authority,omitzero"`
}

var lenient = jsontext.AllowInvalidUTF8(true)

// Encode returns the record, or nil, and what Replay needs.
func (e Entry) Encode() (stored, private []byte, err error) {
	if e.Record != nil {
		if stored, err = json.Marshal(e.Record, lenient, json.Deterministic(true)); err != nil {
			return nil, nil, err
		}
	}
	private, err = json.Marshal(e.change, lenient)
	return stored, private, err
}

// Replay applies the private half of a journaled entry.
func (p *Partition) Replay(private []byte) error {
	var c change
	if err := json.Unmarshal(private, &c, lenient); err != nil {
		return fmt.Errorf("reading a journal entry: %w", err)
	}
	return p.apply(&c)
}
