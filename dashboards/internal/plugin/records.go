package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func received(r record.Record) time.Time { return r.Received }
func fate(r record.Record) string        { return string(r.Fate) }
func user(r record.Record) string        { return r.User }
func tool(r record.Record) string        { return r.Tool }
func targets(r record.Record) string     { return report.Targets(r.Targets) }

// gist spaces out a call's arguments, since a cell wraps only at spaces.
func gist(r record.Record) string {
	var spaced bytes.Buffer
	if json.Indent(&spaced, r.Args, "", "") == nil {
		r.Args = bytes.ReplaceAll(spaced.Bytes(), []byte("\n"), []byte(" "))
	}
	return report.Gist(&r, cellLength)
}

// sessionOf is, for an operator's revocation, the session that it stops.
func sessionOf(r record.Record) place {
	if r.Session == "" && r.Revocation != nil {
		return place{agent: r.Revocation.Agent, session: r.Revocation.Session}
	}
	return place{r.Agent, r.Session, r.ID}
}

// sentence is the one that asked for a call.
func sentence(r record.Record) string {
	if r.Verdict == nil {
		return ""
	}
	return r.Verdict.AskedBy.Excerpt
}

func ruling(r record.Record) string {
	if r.Verdict == nil {
		return ""
	}
	return string(report.Ruling(r.Verdict))
}

func asker(r record.Record) string {
	if r.Verdict == nil {
		return ""
	}
	return report.Asker(r.Verdict.AskedBy)
}

func (s *source) events(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Record](ctx, s, "/v1/events", q.history())
	if q.OldestFirst {
		slices.Reverse(items)
	}
	t := newTable(s, "events", items, more)
	column(t, "time", received)
	t.session(sessionOf)
	t.text("user", user)
	t.plain("type", func(r record.Record) string { return string(r.Type) })
	t.text("tool", tool)
	t.text("what", gist)
	t.plain("fate", fate)
	t.plain("verdict", ruling)
	t.text("targets", targets)
	t.text("asked by", asker)
	t.text("sentence", sentence)
	return data.Frames{t.frame}, err
}

// Grafana's words for the levels of a log line.
var levels = map[string]string{"low": "info", "medium": "warning", "high": "error", "critical": "critical"}

func (s *source) logs(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Record](ctx, s, "/v1/events", q.history())
	// Grafana sorts lines by time, so those of one microsecond are set a nanosecond apart.
	slices.Reverse(items)
	for i := 1; i < len(items); i++ {
		if before := items[i-1].Received; !items[i].Received.After(before) {
			items[i].Received = before.Add(time.Nanosecond)
		}
	}
	t := newTable(s, "logs", items, more)
	t.frame.Meta.Type, t.frame.Meta.PreferredVisualization = data.FrameTypeLogLines, data.VisTypeLogs
	column(t, "timestamp", received)
	t.plain("body", func(r record.Record) string {
		line := fmt.Sprintf("%s: %s", r.Type, gist(r))
		if r.Verdict != nil {
			line += fmt.Sprintf(" → %s, asked by %s", strings.ToUpper(cmp.Or(fate(r), ruling(r))), asker(r))
			if excerpt := sentence(r); excerpt != "" {
				line += ": “" + visible.Brief(excerpt, cellLength) + "”"
			}
		}
		return line
	})
	t.plain("severity", func(r record.Record) string { return cmp.Or(levels[string(r.Severity())], "info") })
	column(t, "labels", logLabels)
	return data.Frames{t.frame}, err
}

func logLabels(r record.Record) json.RawMessage {
	var rules []string
	for _, finding := range r.Findings() {
		rules = append(rules, finding.Rule)
	}
	labels := map[string]string{}
	for name, value := range map[string]string{
		"agent": r.Agent, "session": r.Session, "id": r.ID, "type": string(r.Type), "user": r.User, "tool": r.Tool, "origin": r.Origin,
		"digest": r.Digest, "fate": fate(r), "verdict": ruling(r), "rules": strings.Join(rules, ", "), "targets": targets(r), "trace_id": r.TraceID,
	} {
		if value != "" {
			labels[name] = cell(value)
		}
	}
	encoded, _ := json.Marshal(labels)
	return encoded
}

func (s *source) holds(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Record](ctx, s, "/v1/holds", q.history())
	t := newTable(s, "holds", items, more)
	column(t, "time", received)
	for _, field := range []*data.Field{t.plain("fate", fate), t.plain("outcome", func(r record.Record) string { return string(r.Outcome) })} {
		t.link(field, "Decide in the console", s.console+"#/approvals?", func(r record.Record) url.Values {
			if r.Verdict == nil {
				return nil
			}
			return url.Values{"id": {r.Verdict.Approval}}
		})
	}
	t.text("by", func(r record.Record) string { return r.By })
	t.session(sessionOf)
	t.text("user", user)
	t.text("tool", tool)
	t.text("targets", targets)
	t.text("asked by", asker)
	t.text("sentence", sentence)
	return data.Frames{t.frame}, err
}

func (s *source) revocations(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Revocation](ctx, s, "/v1/revocations", q.current())
	t := newTable(s, "revocations", items, more)
	column(t, "time", func(r record.Revocation) time.Time { return r.Created })
	t.linkPage(t.text("stops", func(r record.Revocation) string { return report.Scope(r.Scope) }), "Revocations in the console", "revocations")
	t.session(func(r record.Revocation) place { return place{agent: r.Agent, session: r.Session} })
	t.text("by", func(r record.Revocation) string { return r.By })
	t.text("reason", func(r record.Revocation) string { return r.Reason })
	column(t, "expires", func(r record.Revocation) *time.Time { return optional(r.Expires) })
	t.plain("id", func(r record.Revocation) string { return r.ID })
	return data.Frames{t.frame}, err
}
