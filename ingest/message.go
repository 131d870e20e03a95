package ingest

import (
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record/frames"
)

// message is one of EVENTS, unpacked. It has events or a command, or neither if it could not be read.
type message struct {
	sequence uint64
	arrived  time.Time
	size     int
	events   []pendingEvent
	command  *gate.Command
	replyTo  string // the command's
}

func (w *worker) unpack(raw *jetstream.RawStreamMsg) *message {
	m := &message{sequence: raw.Sequence, arrived: raw.Time, size: len(raw.Data), replyTo: raw.Header.Get(subject.ReplyHeader)}
	switch rest := strings.TrimPrefix(raw.Subject, partitionPrefix(w.number)); rest {
	case commandToken:
		err := json.Unmarshal(raw.Data, &m.command, lenient, json.RejectUnknownMembers(true))
		if err != nil || !strings.HasPrefix(m.replyTo, answersPrefix) {
			w.Log.Error("skipping a command that cannot be read", "sequence", m.sequence)
			m.command = nil
		}
	case packToken:
		if frames.Each(raw.Data, 4, func(fields [][]byte) error {
			event := pendingEvent{agent: string(fields[0]), session: string(fields[1]), replyTo: string(fields[2]), data: fields[3]}
			m.events = append(m.events, event)
			return nil
		}) != nil {
			w.Log.Error("skipping a damaged message", "stream", eventsStream, "sequence", m.sequence)
		}
	default:
		agent, session, _ := strings.Cut(rest, ".")
		m.events = []pendingEvent{{agent: agent, session: session, replyTo: m.replyTo, data: raw.Data}}
	}
	return m
}

// incoming is the message's nth event, as the gate takes it.
func (m *message) incoming(n int) gate.Incoming {
	event := m.events[n]
	in := gate.Incoming{Agent: event.agent, Data: event.data, Arrived: m.arrived, Position: m.sequence*maxPackEvents + uint64(n)}
	// The reply subject is the sender's choice, and publish permissions do not cover it.
	if in.Gated = subject.InInbox(event.replyTo, event.agent); event.replyTo != "" && !in.Gated {
		in.Problem = subject.ReplyHeader + ": must be one subject under " + subject.Inbox(event.agent) + "."
	}
	var canonical bool
	if in.Session, canonical = subject.Unescape(event.session); !canonical {
		in.Session = ""
		in.Problem = "session: in the subject, write each byte outside [A-Za-z0-9_-], and no other, as % and two upper-case hex digits"
	}
	return in
}

// large is true of an event that is too large to share a message.
func (m *message) large() bool { return len(m.events) == 1 && m.size > maxPackBytes }

// agents are those whose events or confirmation it has.
func (m *message) agents() (agents []string) {
	if m.command != nil && m.command.Confirm != nil {
		return []string{m.command.Confirm.Agent}
	}
	for _, event := range m.events {
		agents = append(agents, event.agent)
	}
	return slices.Compact(agents)
}
