package gate

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/frames"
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

	Authority *authority `json:"authority,omitzero"`

	notes []note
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

// Encoder encodes entries into memory that the next call reuses. The zero value is ready.
type Encoder struct{ json, private scratch }

// Encode also sets the record's JSON. The private half is frames of two fields:
// the change's JSON and its event's text, and then the id and JSON of each note.
func (e *Encoder) Encode(entry Entry) (out Encoded, err error) {
	if out.Private, err = e.encodeChange(entry.change); err != nil || entry.Record == nil {
		return out, err
	}
	out.Record = entry.Record
	if out.Stored, err = e.json.marshal(out.Record, json.Deterministic(true)); err != nil {
		out.Mended = true
		out.Stored, err = e.json.marshal(out.Record, lenient, json.Deterministic(true))
	}
	out.Record.JSON = string(out.Stored)
	return out, err
}

func (e *Encoder) encodeChange(c *change) ([]byte, error) {
	var text string
	var notes []note
	if c.Session != nil {
		if notes = c.Session.notes; c.Session.Event != nil {
			text, c.Session.Event.Text = c.Session.Event.Text, ""
			defer func() { c.Session.Event.Text = text }()
		}
	}
	data, err := e.json.marshal(c, lenient)
	private := frames.Append(frames.Append(e.private.take(), data), text)
	for _, n := range notes {
		private = frames.Append(private, n.id, n.encoded)
	}
	e.private.keep(private)
	return private, err
}

// Replay applies the private half of a journaled entry.
func (p *Partition) Replay(private []byte) error {
	var c *change
	err := frames.Each(private, 2, func(fields [][]byte) error {
		if c == nil {
			c = &change{}
			err := json.Unmarshal(fields[0], c, lenient)
			if c.Session != nil && c.Session.Event != nil {
				c.Session.Event.Text = string(fields[1])
			}
			return err
		}
		if c.Session == nil {
			return frames.ErrDamaged
		}
		c.Session.notes = append(c.Session.notes, note{id: string(fields[0]), encoded: string(fields[1])})
		return nil
	})
	if err != nil || c == nil {
		return fmt.Errorf("reading a journal entry: %w", cmp.Or(err, frames.ErrDamaged))
	}
	return p.apply(c)
}
