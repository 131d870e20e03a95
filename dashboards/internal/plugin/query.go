package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/remote"
)

// Query is what a panel asks. Dashboards store it, so add fields and rename none. src/query.ts mirrors it.
type Query struct {
	Kind string `json:"queryType"`
	// Of and By belong to series and counts.
	Of    string   `json:"of,omitempty"`
	By    []string `json:"by,omitempty"`
	Limit int      `json:"limit,omitempty"`
	// AllTime ignores the dashboard's range. OldestFirst turns a list of the newest records round.
	AllTime     bool `json:"allTime,omitempty"`
	OldestFirst bool `json:"oldestFirst,omitempty"`

	Agent    string `json:"agent,omitempty"`
	Session  string `json:"session,omitempty"`
	User     string `json:"user,omitempty"`
	Type     string `json:"type,omitempty"`
	Tool     string `json:"tool,omitempty"`
	Fate     string `json:"fate,omitempty"`
	Mode     string `json:"mode,omitempty"`
	Verdict  string `json:"verdict,omitempty"`
	Rule     string `json:"rule,omitempty"`
	Severity string `json:"severity,omitempty"`
	Target   string `json:"target,omitempty"`
	Origin   string `json:"origin,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Text     string `json:"text,omitempty"`

	during   backend.TimeRange
	interval time.Duration
	forAlert bool
}

// All is the value of a dashboard's "All". No agent or rule can have this name.
const All = "*"

var answers = map[string]func(*source, context.Context, Query) (data.Frames, error){
	"series": (*source).series, "counts": (*source).counts, "fates": (*source).fates,
	"events": (*source).events, "logs": (*source).logs, "findings": (*source).findings, "annotations": (*source).annotations,
	"holds": (*source).holds, "revocations": (*source).revocations, "incidents": (*source).incidents,
	"paths": (*source).paths, "graph": (*source).graph, "status": (*source).status, "agents": (*source).agents,
}

func parse(raw backend.DataQuery) (q Query, err error) {
	if err := json.Unmarshal(raw.JSON, &q); err != nil {
		return q, fmt.Errorf("the query cannot be read: %w", err)
	}
	q.Kind, q.during, q.interval = cmp.Or(q.Kind, raw.QueryType, "series"), raw.TimeRange, raw.Interval
	if answers[q.Kind] == nil {
		return q, fmt.Errorf("queryType must be one of %s", strings.Join(slices.Sorted(maps.Keys(answers)), ", "))
	}
	return q, nil
}

// badQuery is a refusal like those of the API.
func badQuery(message string) error {
	return &remote.Error{Status: http.StatusBadRequest, Code: "invalid_request", Message: message}
}

// current has the API's parameters for what holds now, whatever the dashboard's range.
func (q Query) current() url.Values {
	values := url.Values{}
	for name, value := range map[string]string{
		"of": q.Of, "by": strings.Join(q.By, ","), "agent": q.Agent, "session": q.Session, "type": q.Type, "fate": q.Fate, "mode": q.Mode,
		"verdict": q.Verdict, "rule": q.Rule, "severity": q.Severity, "origin": q.Origin, "digest": q.Digest, "text": q.Text,
		// People paste these into a dashboard's boxes.
		"user": strings.TrimSpace(q.User), "tool": strings.TrimSpace(q.Tool), "target": strings.TrimSpace(q.Target),
	} {
		if all := value == All && (name == "agent" || name == "rule"); value != "" && !all {
			values.Set(name, value)
		}
	}
	if q.Limit != 0 {
		values.Set("limit", strconv.Itoa(q.Limit))
	}
	return values
}

func (q Query) inRange() url.Values {
	values := q.current()
	if q.AllTime {
		return values
	}
	values.Set("since", q.during.From.UTC().Format(time.RFC3339Nano))
	values.Set("until", q.during.To.UTC().Format(time.RFC3339Nano))
	return values
}

// history is for lists. A named session is shown whole, since a range that cut it could hide the injection.
func (q Query) history() url.Values {
	if q.Session != "" {
		return q.current()
	}
	return q.inRange()
}
