// Package subject names the NATS subjects and headers that agents use.
package subject

import (
	"fmt"
	"net/url"
	"strings"
)

// ReplyHeader carries the subject on which a sender waits for its verdict.
const ReplyHeader = "Whoasked-Reply"

// Events is where an agent publishes one session's events.
func Events(agent, session string) string { return "whoasked.events." + agent + "." + Escape(session) }

// AgentEvents matches all sessions of one agent.
func AgentEvents(agent string) string { return "whoasked.events." + agent + ".*" }

// Admission is where the embedded server hands the service what an agent publishes.
func Admission(agent string) string { return "whoasked.admission." + agent + ".*" }

// Inbox is the prefix, without its final dot, of the subjects on which an agent is answered.
func Inbox(agent string) string { return "whoasked.replies." + agent }

// Revoked is where an agent's revocations are announced.
func Revoked(agent string) string { return "whoasked.revoked." + agent }

// InInbox reports whether reply is one literal subject inside the agent's inbox.
func InInbox(reply, agent string) bool {
	rest, inside := strings.CutPrefix(reply, Inbox(agent)+".")
	unprintable := func(r rune) bool { return r <= ' ' || r > '~' }
	return inside && len(reply) <= 512 && !strings.ContainsAny(rest, "*>") &&
		!strings.ContainsFunc(rest, unprintable) && !strings.Contains("."+rest+".", "..")
}

// Escape turns a session into one subject token.
func Escape(session string) string {
	var token strings.Builder
	for _, b := range []byte(session) {
		if b == '_' || b == '-' || '0' <= b && b <= '9' || 'A' <= b && b <= 'Z' || 'a' <= b && b <= 'z' {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}

// Unescape undoes Escape. It takes only Escape's own spelling, because another
// would put the same session into a second partition.
func Unescape(token string) (session string, ok bool) {
	session, err := url.PathUnescape(token)
	return session, err == nil && Escape(session) == token
}
