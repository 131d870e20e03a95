package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/record"
)

const (
	defaultGroups = 20
	// maxSteps bounds the length of a series, and maxPoints that of all series together.
	maxSteps  = 5000
	maxPoints = 200_000
)

// ErrBadCount says that a Count cannot be answered as it stands.
var ErrBadCount = errors.New("cannot count")

// dimensions maps what a count can be split by to its SQL. Nothing else of a request becomes SQL.
var dimensions = map[string]string{
	"agent": "agent", "session": "session", "user": "user", "type": "type", "tool": "tool", "origin": "origin",
	"verdict": "verdict", "mode": "mode", "asked_by": "asked_by", "outcome": "outcome",
	"controller": "if(type = 'source', via_controller, cause_controller)",
	"effect":     "arrayJoin(effects)", "target": "arrayJoin(targets)",
	"fate": "", // see query.fate
	"rule": "rule", "severity": "severity",
}

// Count asks how many records or findings pass a Filter, whose Limit keeps the largest groups.
type Count struct {
	// Of is records, findings or redactions.
	Of string
	By []string
	// Step, unless zero, also splits each group by time. It needs Filter.Since.
	Step time.Duration
}

// Counts answers a Count.
func (s *Store) Counts(ctx context.Context, f Filter, c Count) (record.Counts, error) {
	result := record.Counts{Groups: []record.Group{}}
	limit := min(cmp.Or(max(f.Limit, 0), defaultGroups), maxLimit)
	f.sequels = c.Of == "findings"
	f.OwnTime = f.OwnTime && c.Step == 0 // a series goes by arrival
	q := f.query()
	from, measure, err := c.source(f, q)
	if err != nil {
		return result, err
	}
	columns, names, err := c.keys(f, q)
	if err != nil {
		return result, err
	}
	var first, steps int64
	bucket, seconds := "toUInt32(0)", int64(c.Step/time.Second)
	if c.Step != 0 {
		if first, steps, err = c.span(f, s.now(), limit); err != nil {
			return result, err
		}
		result.Start, result.StepSeconds = time.Unix(first*seconds, 0).UTC(), seconds
		bucket = fmt.Sprintf("toUInt32(intDiv(toUnixTimestamp64Micro(received), %s))", q.bind("Int64", seconds*1e6))
	}
	group := strings.Join(append(slices.Clone(names), "bucket"), ", ")
	inner := fmt.Sprintf("SELECT %s, %s AS n FROM %s%s GROUP BY %s", strings.Join(append(columns, bucket+" AS bucket"), ", "), measure, from, q.conditions(), group)
	sql := fmt.Sprintf("SELECT CAST([%s] AS Array(String)) AS key, sum(n) AS total, groupArray(bucket), groupArray(n) FROM (%s) GROUP BY key ORDER BY total DESC, key LIMIT %d",
		strings.Join(names, ", "), inner, limit+1)

	var key []string
	var total uint64
	var buckets []uint32
	var values []uint64
	err = s.each(ctx, sql, q.args, []any{&key, &total, &buckets, &values}, func() {
		if result.More = len(result.Groups) == limit; result.More {
			return
		}
		g := record.Group{Key: map[string]string{}, Count: total, Series: make([]uint64, steps)}
		for i, name := range c.By {
			g.Key[name] = key[i]
		}
		for i, bucket := range buckets {
			if at := int64(bucket) - first; at >= 0 && at < steps {
				g.Series[at] = values[i]
			}
		}
		result.Groups = append(result.Groups, g)
	})
	return result, failed("counting in", err)
}

// source returns what to read and how to add it up.
func (c Count) source(f Filter, q *query) (from, measure string, err error) {
	switch c.Of {
	case "findings":
		q.where("notEmpty(rules)")
		if f.Rule != "" {
			q.where(f.ruleIs(), q.text(f.Rule))
		}
		if f.MinSeverity.Rank() > 0 {
			q.where("has(%s, severity)", q.severitiesFrom(f.MinSeverity))
		}
		return "records ARRAY JOIN rules AS rule, severities AS severity", "count()", nil
	case "redactions":
		q.where("redactions > 0")
		return "records", "sum(redactions)", nil
	case "records", "":
		return "records", "count()", nil
	}
	return "", "", fmt.Errorf("%w: of must be records, findings or redactions", ErrBadCount)
}

func (c Count) keys(f Filter, q *query) (columns, names []string, err error) {
	if len(c.By) > 3 {
		return nil, nil, fmt.Errorf("%w: by takes three fields at most", ErrBadCount)
	}
	for i, field := range c.By {
		sql, known := dimensions[field]
		if !known {
			return nil, nil, fmt.Errorf("%w: by must be among %s", ErrBadCount, strings.Join(slices.Sorted(maps.Keys(dimensions)), ", "))
		}
		if (field == "rule" || field == "severity") && c.Of != "findings" {
			return nil, nil, fmt.Errorf("%w: only findings have a %s", ErrBadCount, field)
		}
		if field == "fate" {
			sql = q.fate(f)
		}
		names = append(names, fmt.Sprint("k", i))
		columns = append(columns, sql+" AS "+names[i])
	}
	return columns, names, nil
}

// span returns the number of the first step since 1970, and how many follow.
func (c Count) span(f Filter, now time.Time, groups int) (first, steps int64, err error) {
	if c.Step < time.Second || c.Step%time.Second != 0 || f.Since.IsZero() {
		return 0, 0, fmt.Errorf("%w: step must be whole seconds, and needs since", ErrBadCount)
	}
	step := c.Step.Microseconds()
	first = int64(micros(f.Since)) / step
	steps = max((int64(micros(cmp.Or(f.Until, now)))-1)/step-first+1, 0)
	if steps > maxSteps || len(c.By) > 0 && steps*int64(groups) > maxPoints {
		return 0, 0, fmt.Errorf("%w: a series may have %d points, and all together %d; raise step or lower limit", ErrBadCount, maxSteps, maxPoints)
	}
	return first, steps, nil
}

// Agents lists the agents that have records which pass a Filter.
func (s *Store) Agents(ctx context.Context, f Filter) (agents []string, err error) {
	q := f.query()
	var agent string
	err = s.each(ctx, "SELECT agent FROM records"+q.conditions()+" GROUP BY agent", q.args, []any{&agent}, func() { agents = append(agents, agent) })
	return agents, failed("querying", err)
}
