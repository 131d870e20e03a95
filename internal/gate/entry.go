package gate

import (
	"bytes"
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

// Encoded is an entry as the journal holds it.
type Encoded struct {
	Record *record.Record
	// Stored is the record, if there is one, and Private is what Replay needs.
	Stored, Private []byte
	// Mended says that Stored has U+FFFD where the record has invalid UTF-8.
	Mended bool
}

// Encoder encodes entries into a buffer, which the next call reuses. The zero value is ready.
type Encoder struct{ buffer bytes.Buffer }

// Encode also sets the record's JSON.
func (e *Encoder) Encode(entry Entry) (out Encoded, err error) {
	const worthKeeping = 1 << 20
	if e.buffer.Reset(); e.buffer.Cap() > worthKeeping {
		e.buffer = bytes.Buffer{}
	}
	if out.Record = entry.Record; out.Record != nil {
		if out.Mended = json.MarshalWrite(&e.buffer, out.Record, json.Deterministic(true)) != nil; out.Mended {
			e.buffer.Reset()
			if err := json.MarshalWrite(&e.buffer, out.Record, lenient, json.Deterministic(true)); err != nil {
				return out, err
			}
		}
		out.Record.JSON = e.buffer.String()
	}
	size := e.buffer.Len()
	err = json.MarshalWrite(&e.buffer, entry.change, lenient)
	out.Stored, out.Private = e.buffer.Bytes()[:size], e.buffer.Bytes()[size:]
	return out, err
}

// Replay applies the private half of a journaled entry.
func (p *Partition) Replay(private []byte) error {
	var c change
	if err := json.Unmarshal(private, &c, lenient); err != nil {
		return fmt.Errorf("reading a journal entry: %w", err)
	}
	return p.apply(&c)
}
