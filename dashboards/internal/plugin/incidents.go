package plugin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/whoasked/whoasked/internal/record"
)

const defaultIncidents, mostIncidents = 100, 1000

// openIncidents reads them all, the gravest first and then the newest, since the API lists them by time alone.
func (s *source) openIncidents(ctx context.Context, q Query) (all []record.Incident, err error) {
	if q.Limit < 0 || q.Limit > mostIncidents {
		return nil, badQuery("limit: must be 1 to 1000")
	}
	q.Limit = mostIncidents
	for values := q.current(); ; {
		var some page[record.Incident]
		if err := s.get(ctx, "/v1/incidents", values, &some); err != nil {
			return nil, err
		}
		if all = append(all, some.Items...); some.Next == "" {
			break
		}
		values.Set("cursor", some.Next)
	}
	slices.SortFunc(all, func(a, b record.Incident) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.Opened.Compare(a.Opened), cmp.Compare(a.ID, b.ID))
	})
	return all, nil
}

func (s *source) incidents(ctx context.Context, q Query) (data.Frames, error) {
	all, err := s.openIncidents(ctx, q)
	if err != nil {
		return nil, err
	}
	shown := all[:min(len(all), cmp.Or(q.Limit, defaultIncidents))]
	t := newTable(s, "incidents", shown, len(shown) < len(all))
	column(t, "time", func(i record.Incident) time.Time { return i.Opened })
	t.plain("severity", func(i record.Incident) string { return string(i.Severity) })
	t.plain("fate", func(i record.Incident) string { return string(i.Fate) })
	t.linkPage(t.text("rule", func(i record.Incident) string { return i.Rule }), "Incidents in the console", "incidents")
	t.session(func(i record.Incident) place { return place{i.Agent, i.Session, i.Call} })
	t.text("tool", func(i record.Incident) string { return i.WorstCall().Tool })
	target := func(i record.Incident) string { return finding{Targets: i.WorstCall().Targets}.target() }
	t.linkRelated(t.text("target", target), "target", target)
	t.plain("id", func(i record.Incident) string { return i.ID })
	return data.Frames{t.frame}, nil
}

// countIncidents groups the open incidents as /v1/counts does records.
func (s *source) countIncidents(ctx context.Context, q Query) (result record.Counts, err error) {
	fieldsOf := func(i record.Incident) map[string]string {
		return map[string]string{"agent": i.Agent, "rule": i.Rule, "severity": string(i.Severity)}
	}
	for _, name := range q.By {
		if _, known := fieldsOf(record.Incident{})[name]; !known {
			return result, badQuery("by must be among agent, rule, severity")
		}
	}
	all, err := s.openIncidents(ctx, q)
	places := map[string]int{}
	for _, incident := range all {
		fields, key := fieldsOf(incident), map[string]string{}
		for _, name := range q.By {
			key[name] = fields[name]
		}
		name := fmt.Sprintf("%q", key)
		if _, seen := places[name]; !seen {
			places[name], result.Groups = len(result.Groups), append(result.Groups, record.Group{Key: key})
		}
		result.Groups[places[name]].Count++
	}
	if result.More = q.Limit > 0 && len(result.Groups) > q.Limit; result.More {
		result.Groups = result.Groups[:q.Limit]
	}
	return result, err
}
