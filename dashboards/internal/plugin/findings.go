package plugin

import (
	"cmp"
	"context"
	"html"
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// finding is what the plugin needs of an item of /v1/findings.
type finding struct {
	schema.Finding
	Agent    string          `json:"agent"`
	Session  string          `json:"session"`
	Action   string          `json:"action"`
	Tool     string          `json:"tool"`
	Received time.Time       `json:"received"`
	User     string          `json:"user"`
	Origin   string          `json:"origin"`
	Fate     record.Fate     `json:"fate"`
	Verdict  string          `json:"verdict"`
	Mode     string          `json:"mode"`
	AskedBy  schema.AskedBy  `json:"asked_by"`
	Targets  []record.Target `json:"targets"`
	Cause    record.Cause    `json:"cause"`
}

// target prefers one that the user did not choose.
func (f finding) target() (first string) {
	for _, target := range f.Targets {
		if target.Suspect() {
			return target.Value
		}
		first = cmp.Or(first, target.Value)
	}
	return first
}

// source is the one that asked for the call, or that has the finding itself.
func (f finding) source() string { return cmp.Or(f.AskedBy.Origin, f.Origin) }

func (s *source) findings(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[finding](ctx, s, "/v1/findings", q.history())
	t := newTable(s, "findings", items, more)
	column(t, "time", func(f finding) time.Time { return f.Received })
	t.plain("severity", func(f finding) string { return string(f.Severity) })
	t.plain("fate", func(f finding) string { return string(f.Fate) })
	t.linkPage(t.text("rule", func(f finding) string { return f.Rule }), "Findings in the console", "findings")
	t.session(func(f finding) place { return place{f.Agent, f.Session, f.Action} })
	t.text("user", func(f finding) string { return f.User })
	t.text("tool", func(f finding) string { return f.Tool })
	t.plain("verdict", func(f finding) string { return f.Verdict })
	t.plain("mode", func(f finding) string { return f.Mode })
	t.linkRelated(t.text("target", finding.target), "target", finding.target)
	t.link(t.text("source", finding.source), relatedTitle, s.console+"#/related?", func(f finding) url.Values {
		if f.Cause.Digest == "" {
			return url.Values{"origin": {f.source()}}
		}
		return url.Values{"digest": {f.Cause.Digest}, "passage": {f.Cause.Passage}}
	})
	t.text("sentence", func(f finding) string { return f.AskedBy.Excerpt })
	t.text("summary", func(f finding) string { return f.Summary })
	return data.Frames{t.frame}, err
}

// annotations marks findings on graphs. Grafana reads an annotation as HTML, so it is escaped.
func (s *source) annotations(ctx context.Context, q Query) (data.Frames, error) {
	items, more, err := newest[finding](ctx, s, "/v1/findings", q.inRange())
	t := newTable(s, "annotations", items, more)
	column(t, "time", func(f finding) time.Time { return f.Received })
	t.plain("title", func(f finding) string {
		return html.EscapeString(cell(f.Rule + " in " + f.Agent + ", session " + f.Session))
	})
	t.plain("text", func(f finding) string { return html.EscapeString(cell(f.Summary)) })
	t.plain("tags", func(f finding) string { return strings.Join([]string{string(f.Severity), f.Agent}, ",") })
	return data.Frames{t.frame}, err
}
