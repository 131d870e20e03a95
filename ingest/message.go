package ingest

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/admission"
	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
)

// message is one of EVENTS, unpacked. It has events or a command, or neither if it could not be read.
type message struct {
	sequence uint64
	arrived  time.Time
	size     int
	events   []admission.Event
	command  *gate.Command
	replyTo  string // the command's
}

func (w *worker) unpack(raw *jetstream.RawStreamMsg) *message {
	m := &message{sequence: raw.Sequence, arrived: raw.Time, size: len(raw.Data), replyTo: raw.Header.Get(subject.ReplyHeader)}
	switch rest := strings.TrimPrefix(raw.Subject, streams.PartitionPrefix(w.number)); rest {
	case streams.CommandToken:
		err := json.Unmarshal(raw.Data, &m.command, lenient, json.RejectUnknownMembers(true))
		if err != nil || !strings.HasPrefix(m.replyTo, answersPrefix) {
			w.Log.Error("skipping a command that cannot be read", "sequence", m.sequence)
			m.command = nil
		}
	case streams.PackToken:
		var err error
		if m.events, err = admission.Unpack(raw.Data); err != nil {
			w.Log.Error("skipping a damaged message", "stream", streams.Events, "sequence", m.sequence)
		}
	default:
		agent, session, _ := strings.Cut(rest, ".")
		m.events = []admission.Event{{Agent: agent, Session: session, ReplyTo: m.replyTo, Data: raw.Data}}
	}
	return m
}

// incoming is the message's nth event, as the gate takes it.
func (m *message) incoming(n int) gate.Incoming {
	event := m.events[n]
	in := gate.Incoming{Agent: event.Agent, Data: event.Data, Arrived: m.arrived, Position: m.sequence*admission.MaxPackEvents + uint64(n)}
	// The reply subject is the sender's choice, and publish permissions do not cover it.
	if in.Gated = subject.InInbox(event.ReplyTo, event.Agent); event.ReplyTo != "" && !in.Gated {
		in.Problem = subject.ReplyHeader + ": must be one subject under " + subject.Inbox(event.Agent) + "."
	}
	var canonical bool
	if in.Session, canonical = subject.Unescape(event.Session); !canonical {
		in.Session = ""
		in.Problem = "session: in the subject, write each byte outside [A-Za-z0-9_-], and no other, as % and two upper-case hex digits"
	}
	return in
}

// large is true of an event that is too large to share a message.
func (m *message) large() bool { return len(m.events) == 1 && m.size > admission.MaxPackBytes }

// agents are those whose events or confirmation it has.
func (m *message) agents() (agents []string) {
	if m.command != nil && m.command.Confirm != nil {
		return []string{m.command.Confirm.Agent}
	}
	for _, event := range m.events {
		agents = append(agents, event.Agent)
	}
	return slices.Compact(agents)
}
