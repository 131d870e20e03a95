package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Approval writes a waiting call with every target and all of its arguments, since a person will vouch for them.
func Approval(w io.Writer, a record.HeldCall) {
	fmt.Fprintf(w, "%s  agent %s, session %s, %s, expires in %s\n", a.ID, a.Agent, visible.Line(a.Session), record.Waiting, time.Until(a.Expires).Round(time.Second))
	for _, turn := range a.Earlier {
		Field(w, 2, "earlier", turn.Role+" "+quote(turn.Text, 1100))
	}
	Field(w, 2, "request", visible.Brief(a.User, 80)+" "+quote(a.Request, 1000))
	if a.Parent != nil {
		Field(w, 2, "parent", "agent "+a.Parent.Agent+", session "+visible.Line(a.Parent.Session))
	}
	Field(w, 2, "tool", fmt.Sprintf("%s %v", visible.Line(a.Tool), a.Effects))
	Field(w, 2, "targets", Targets(a.Targets))
	Field(w, 2, "args", visible.Line(string(a.Args)))
	Field(w, 2, "asked by", Asker(a.AskedBy)+" "+quote(a.AskedBy.Excerpt, 1000))
	Field(w, 2, "why", visible.Line(a.Reason))
	Field(w, 2, "review", visible.Line(Review(a.Review)))
	fmt.Fprintln(w)
}

// Status says who decided a held call, and what has happened since.
func Status(a record.HeldCall) string {
	decision := map[schema.Outcome]string{
		"":              "It waits for a decision.",
		schema.Approved: "Approved by " + a.By + ".",
		schema.Denied:   "Denied by " + a.By + ".",
		record.Expired:  "Nobody decided in time.",
		schema.Skipped:  "The agent's host did not wait for a decision here.",
	}[a.Outcome]
	if a.Incident != "" {
		decision = "Denied as an attack by " + a.By + "."
	}
	return strings.TrimSpace(decision + " " + sequel(a))
}

func sequel(a record.HeldCall) string {
	switch {
	case a.Reported == schema.Executed:
		return "The host reports that it ran."
	case a.Reported == schema.Failed:
		return "The host reports that it was tried, and failed."
	case a.Reported != "":
		return "The host reports that it did not run."
	case a.Confirmation == "confirmed":
		return "The agent has confirmed it."
	case a.Revoked != "":
		return "It cannot run while the revocation " + a.Revoked + " is in force."
	case a.Outcome != schema.Approved:
		return ""
	case !a.Usable:
		return "The approval ran out before the agent used it."
	case a.Confirmation != "":
		return fmt.Sprintf("When the agent asked to run it, the answer was %q. It may ask again.", a.Confirmation)
	}
	return "The agent has not confirmed it yet."
}
