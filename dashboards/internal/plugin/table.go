package plugin

import (
	"net/url"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/report/visible"
)

// The uids of the dashboards that rows link to.
const (
	SessionBoard  = "whoasked-session"
	FindingsBoard = "whoasked-findings"
)

const (
	cellLength   = 400
	relatedTitle = "Other sessions with this, in the console"
)

// table builds a frame column by column, with one row for each item.
type table[T any] struct {
	frame *data.Frame
	items []T
	*source
}

func newTable[T any](s *source, name string, items []T, more bool) table[T] {
	frame := data.NewFrame(name).SetMeta(&data.FrameMeta{Type: data.FrameTypeTable, PreferredVisualization: data.VisTypeTable})
	noteCut(frame, more)
	return table[T]{frame, items, s}
}

func noteCut(frame *data.Frame, cut bool) {
	if cut {
		frame.AppendNotices(data.Notice{Severity: data.NoticeSeverityInfo, Text: "There is more than this. Raise the query's limit, or narrow its filters."})
	}
}

func column[T, V any](t table[T], name string, value func(T) V) *data.Field {
	values := make([]V, len(t.items))
	for i, item := range t.items {
		values[i] = value(item)
	}
	field := data.NewField(name, nil, values).SetConfig(&data.FieldConfig{})
	t.frame.Fields = append(t.frame.Fields, field)
	return field
}

// plain adds text of a form that the service has checked, such as an agent's name.
func (t table[T]) plain(name string, value func(T) string) *data.Field { return column(t, name, value) }

// text adds text that an attacker may have written.
func (t table[T]) text(name string, value func(T) string) *data.Field {
	return column(t, name, func(item T) string { return cell(value(item)) })
}

// cell also keeps text from being a formula once the table is downloaded as CSV.
func cell(text string) string {
	if text = visible.Brief(text, cellLength); text != "" && strings.ContainsRune("=+-@", rune(text[0])) {
		return "'" + text
	}
	return text
}

func optional(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}

// link makes a field a link. The parameters are escaped here and kept in a hidden
// column, because the visible text is shortened and spelled out.
func (t table[T]) link(field *data.Field, title, address string, parameters func(T) url.Values) {
	name := field.Name + "_link" + strings.Repeat("_", len(field.Config.Links))
	hidden := t.plain(name, func(item T) string { return strings.ReplaceAll(parameters(item).Encode(), "+", "%20") })
	hidden.Config.Custom = map[string]any{"hidden": true, "hideFrom": map[string]bool{"viz": true}}
	field.Config.Links = append(field.Config.Links, data.DataLink{Title: title, URL: address + "${__data.fields." + name + ":raw}", TargetBlank: address[0] != '/'})
}

// linkBoard keeps the time range and the data source.
func (t table[T]) linkBoard(field *data.Field, title, uid string, variables func(T) url.Values) {
	t.link(field, title, "/d/"+uid+"?${__url_time_range}&var-datasource="+url.QueryEscape(t.uid)+"&", variables)
}

// place is where in the log a row belongs. The console opens the session at the record, if one is named.
type place struct{ agent, session, record string }

// session adds the agent and the session, which links to its timeline here and in the console.
func (t table[T]) session(of func(T) place) {
	t.plain("agent", func(item T) string { return of(item).agent })
	t.linkSession(t.text("session", func(item T) string { return of(item).session }), of)
}

func (t table[T]) linkSession(field *data.Field, of func(T) place) {
	t.linkBoard(field, "Timeline", SessionBoard, func(item T) url.Values {
		return url.Values{"var-agent": {of(item).agent}, "var-session": {of(item).session}}
	})
	t.link(field, "Timeline in the console", t.console+"#/session?", func(item T) url.Values {
		p := of(item)
		values := url.Values{"agent": {p.agent}, "session": {p.session}}
		if p.record != "" {
			values.Set("at", p.record)
		}
		return values
	})
}

func (t table[T]) linkRelated(field *data.Field, parameter string, value func(T) string) {
	t.link(field, relatedTitle, t.console+"#/related?", func(item T) url.Values { return url.Values{parameter: {value(item)}} })
}

func (t table[T]) linkPage(field *data.Field, title, page string) {
	field.Config.Links = append(field.Config.Links, data.DataLink{Title: title, URL: t.console + "#/" + page, TargetBlank: true})
}
