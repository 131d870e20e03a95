package report

import (
	"fmt"
	"io"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// Approval writes a waiting call with every target and all of its arguments, since a person will vouch for them.
func Approval(w io.Writer, a record.HeldCall) {
	fmt.Fprintf(w, "%s  agent %s, session %s, %s, expires in %s\n", a.ID, a.Agent, visible.Line(a.Session), record.Waiting, time.Until(a.Expires).Round(time.Second))
	for _, turn := range a.Earlier {
		Field(w, 2, "earlier", turn.Role+" "+quote(turn.Text, 1100))
	}
	Field(w, 2, "request", visible.Brief(a.User, 80)+" "+quote(a.Request, 1000))
	Field(w, 2, "tool", fmt.Sprintf("%s %v", visible.Line(a.Tool), a.Effects))
	Field(w, 2, "targets", Targets(a.Targets))
	Field(w, 2, "args", visible.Line(string(a.Args)))
	Field(w, 2, "asked by", Asker(a.AskedBy)+" "+quote(a.AskedBy.Excerpt, 1000))
	Field(w, 2, "why", visible.Line(a.Reason))
	fmt.Fprintln(w)
}
