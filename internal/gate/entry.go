package gate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
	"github.com/whoasked/whoasked/schema"
)

// Entry is one step of a partition's journal.
type Entry struct {
	// Record goes to the store and to alerts. It is nil when only the gate's state changed.
	Record *record.Record
	change *change
}

// change is the journal's private half of an entry. It is a stored format: what nearly
// every event has goes into fields of its own, which is quicker, and the rest into JSON.
type change struct {
	At            time.Time        `json:"-"`
	Session       *sessionChange   `json:"session,omitzero"`
	Alias         *alias           `json:"alias,omitzero"`
	Approval      *record.HeldCall `json:"approval,omitzero"`
	Revoke        []revocation     `json:"revoke,omitempty"`
	Restore       []string         `json:"restore,omitempty"`
	Incident      *incident        `json:"incident,omitzero"`
	CloseIncident string           `json:"close_incident,omitzero"`
}

type sessionChange struct {
	Agent string `json:"-"`
	Name  string `json:"-"`
	// Starts begins the session, or takes it up again from what is left of it.
	Starts   bool `json:"starts,omitzero"`
	Impaired bool `json:"impaired,omitzero"`
	Enforced bool `json:"enforced,omitzero"`

	// Event is redacted, but whole whatever the capture level.
	Event        *schema.Event `json:"-"`
	Facts        []byte        `json:"-"`
	Ruling       schema.Ruling `json:"ruling,omitzero"`
	Placeholders []string      `json:"hidden,omitempty"`

	Authority *authority `json:"authority,omitzero"`
	notes     []note
}

var lenient = jsontext.AllowInvalidUTF8(true)

// Trusted is for JSON of our own, whose arguments were checked for duplicate names once. That takes much memory.
var Trusted = json.JoinOptions(lenient, jsontext.AllowDuplicateNames(true))

// Encoder writes entries as the journal holds them. The zero value is ready.
type Encoder struct {
	json    bytes.Buffer
	private []byte
}

// Encode returns an entry's record, if it has one, and the private half that Replay needs. The next call overwrites both.
func (e *Encoder) Encode(entry Entry) (stored, private []byte, err error) {
	rest, err := e.marshal(&entry.change)
	if e.private = entry.change.append(frames.Append(e.private[:0], rest)); err == nil && entry.Record != nil {
		stored, err = e.marshal(entry.Record)
	}
	return stored, e.private, err
}

var journaled = json.JoinOptions(Trusted, json.Deterministic(true))

func (e *Encoder) marshal(value any) ([]byte, error) {
	e.json.Reset()
	err := json.MarshalWrite(&e.json, value, journaled)
	return e.json.Bytes(), err
}

// append adds what the change's JSON leaves out.
func (c *change) append(data []byte) []byte {
	var at [8]byte
	binary.BigEndian.PutUint64(at[:], uint64(c.At.UnixMicro()))
	data = frames.Append(data, at[:])
	if s := c.Session; s != nil {
		event := cmp.Or(s.Event, &noEvent)
		data = frames.Append(frames.Append(data, s.Agent, s.Name), s.Facts)
		data = appendContent(data, event, event.Args, listsOf(event))
		for _, n := range s.notes {
			data = frames.Append(data, n.id, n.encoded)
		}
	}
	return data
}

var noEvent schema.Event

func decodeChange(data []byte) (*change, error) {
	c, in := &change{}, frames.Read(data)
	rest, at := in.Bytes(), in.Bytes()
	if json.Unmarshal(rest, c, Trusted) != nil || len(at) != 8 {
		return nil, frames.ErrDamaged
	}
	c.At = time.UnixMicro(int64(binary.BigEndian.Uint64(at))).UTC()
	s := c.Session
	if s == nil {
		return c, nil
	}
	s.Agent, s.Name, s.Facts = in.Text(), in.Text(), bytes.Clone(in.Bytes())
	event, err := readContent(in)
	if event.Type != "" {
		s.Event = event
	}
	for in.More() {
		s.notes = append(s.notes, note{id: in.Text(), encoded: in.Text()})
	}
	return c, cmp.Or(in.Err(), err)
}

// Replay applies the private half of a journaled entry.
func (p *Partition) Replay(private []byte) error {
	c, err := decodeChange(private)
	if err != nil {
		return fmt.Errorf("reading a journal entry: %w", err)
	}
	return p.apply(c)
}
