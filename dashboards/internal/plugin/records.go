package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func received(r record.Record) time.Time         { return r.Received }
func sessionOf(r record.Record) (string, string) { return r.Agent, r.Session }
func gist(r record.Record) string                { return report.Gist(&r, cellLength) }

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
	t := newTable(s, "events", items, more)
	column(t, "time", received)
	t.session(sessionOf)
	t.plain("type", func(r record.Record) string { return string(r.Type) })
	t.text("what", gist)
	t.plain("verdict", ruling)
	t.text("asked by", asker)
	t.text("targets", func(r record.Record) string { return report.Targets(r.Targets) })
	return data.Frames{t.frame}, err
}

// Grafana's words for the levels of a log line.
var levels = map[string]string{"low": "info", "medium": "warning", "high": "error", "critical": "critical"}

func (s *source) logs(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Record](ctx, s, "/v1/events", q.history())
	t := newTable(s, "logs", items, more)
	t.frame.Meta.Type, t.frame.Meta.PreferredVisualization = data.FrameTypeLogLines, data.VisTypeLogs
	column(t, "timestamp", received)
	t.plain("body", func(r record.Record) string {
		line := fmt.Sprintf("%s: %s", r.Type, gist(r))
		if r.Verdict != nil {
			line += fmt.Sprintf(" → %s (%s), asked by %s", strings.ToUpper(ruling(r)), r.Verdict.Mode, asker(r))
			if excerpt := r.Verdict.AskedBy.Excerpt; excerpt != "" {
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
		"digest": r.Digest, "verdict": ruling(r), "rules": strings.Join(rules, ", "), "targets": report.Targets(r.Targets), "trace_id": r.TraceID,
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
	t.link(t.plain("outcome", func(r record.Record) string { return string(r.Outcome) }), "Decide in the console", s.console+"#/approvals", func(r record.Record) url.Values {
		if r.Verdict == nil {
			return nil
		}
		return url.Values{"id": {r.Verdict.Approval}}
	})
	t.text("by", func(r record.Record) string { return r.By })
	t.session(sessionOf)
	t.text("tool", func(r record.Record) string { return r.Tool })
	t.text("targets", func(r record.Record) string { return report.Targets(r.Targets) })
	t.text("asked by", asker)
	return data.Frames{t.frame}, err
}

func (s *source) revocations(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[record.Revocation](ctx, s, "/v1/revocations", q.current())
	t := newTable(s, "revocations", items, more)
	column(t, "time", func(r record.Revocation) time.Time { return r.Created })
	t.linkPage(t.text("stops", func(r record.Revocation) string { return report.Scope(r.Scope) }), "Revocations in the console", "revocations")
	t.text("by", func(r record.Revocation) string { return r.By })
	t.text("reason", func(r record.Revocation) string { return r.Reason })
	column(t, "expires", func(r record.Revocation) *time.Time { return optional(r.Expires) })
	t.plain("id", func(r record.Revocation) string { return r.ID })
	return data.Frames{t.frame}, err
}
