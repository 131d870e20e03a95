package store

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	// maxPageBytes ends a page of very large records early.
	maxPageBytes = 32 << 20
)

// ErrBadCursor says that a cursor is not the Next of a page.
var ErrBadCursor = errors.New(`the cursor is not valid: pass the "next" of the page before, unchanged`)

// Page is part of a list. Next is empty at the end; a short page is not the end.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// Finding is a finding with what is needed to understand it alone.
type Finding struct {
	schema.Finding
	Agent   string `json:"agent"`
	Session string `json:"session"`
	// Action is the id of the event that has the finding.
	Action   string    `json:"action"`
	User     string    `json:"user,omitzero"`
	Tool     string    `json:"tool,omitzero"`
	Received time.Time `json:"received"`
	Time     time.Time `json:"time,omitzero"`
	// Verdict is the real ruling, also when Mode is observed.
	Verdict  schema.Ruling   `json:"verdict,omitzero"`
	Mode     schema.Mode     `json:"mode,omitzero"`
	AskedBy  schema.AskedBy  `json:"asked_by,omitzero"`
	Targets  []record.Target `json:"targets,omitempty"`
	Cause    *record.Cause   `json:"cause,omitzero"`
	Incident string          `json:"incident,omitzero"`
	// Fate is that of the call, and Origin that of the source, that the finding is about.
	Fate   record.Fate `json:"fate,omitzero"`
	Origin string      `json:"origin,omitzero"`

	call CallName
}

// Events lists records in order of arrival. It leaves out anomalies unless Type or Session is set.
func (s *Store) Events(ctx context.Context, f Filter) (Page[record.Record], error) {
	q := f.query()
	if f.Type == "" && f.Session == "" {
		q.where("type != %s", q.text(string(record.Anomaly)))
	}
	if f.ID != "" {
		q.where("id = %s", q.text(f.ID))
	}
	return s.records(ctx, f, q)
}

// records lists rows, each action with its fate.
func (s *Store) records(ctx context.Context, f Filter, q *query) (Page[record.Record], error) {
	page, err := list(ctx, s, f, q, func(r record.Record) []record.Record { return []record.Record{r} })
	if err != nil {
		return page, err
	}
	var calls []call
	for i := range page.Items {
		if r := &page.Items[i]; r.Type == schema.Action && r.Verdict != nil {
			calls = append(calls, call{r.Agent, r.Session, r.ID, r.Received, r.Ruling(), r.Verdict.Mode, &r.Fate})
		}
	}
	return page, s.setFates(ctx, calls)
}

// Findings lists findings, one item each, in order of arrival.
func (s *Store) Findings(ctx context.Context, f Filter) (Page[Finding], error) {
	f.sequels = true
	q := f.query()
	q.where("notEmpty(rules)")
	if f.ID != "" {
		q.where("id = %[1]s OR has(finding_ids, %[1]s)", q.text(f.ID))
	}
	page, err := list(ctx, s, f, q, func(r record.Record) (items []Finding) {
		for _, found := range r.Findings() {
			if !f.wantsRule(found.Rule) || found.Severity.Rank() < f.MinSeverity.Rank() || !slices.Contains([]string{"", r.ID, found.ID}, f.ID) {
				continue
			}
			item := Finding{Finding: found, Agent: r.Agent, Session: r.Session, Action: r.ID, User: r.User, Tool: r.Tool,
				Received: r.Received, Time: r.Time, Targets: r.Targets, Cause: r.Cause, Incident: r.Incident, Origin: r.Origin, AskedBy: r.Asker(),
				call: CallName{r.Agent, r.Session, r.CallID()}}
			if r.Verdict != nil {
				item.Verdict, item.Mode = ruling(r.Verdict), r.Verdict.Mode
			}
			items = append(items, item)
		}
		return items
	})
	if err != nil {
		return page, err
	}
	var calls []CallName
	for _, item := range page.Items {
		if item.call.ID != "" {
			calls = append(calls, item.call)
		}
	}
	fates, err := s.Fates(ctx, calls)
	for i, item := range page.Items {
		page.Items[i].Fate = fates[item.call]
	}
	return page, err
}

// position is where a page starts: a row, and how many of its items were already listed.
type position struct {
	Received             int64
	Partition, Seq, Skip uint64
}

func (p position) cursor() string {
	data, _ := binary.Append(nil, binary.BigEndian, p)
	return base64.RawURLEncoding.EncodeToString(data)
}

func parseCursor(cursor string) (p position, err error) {
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil {
		_, err = binary.Decode(data, binary.BigEndian, &p)
	}
	if err != nil || len(data) != binary.Size(p) || p.Received < 0 || p.Received > latest.UnixMicro() {
		return p, ErrBadCursor
	}
	return p, nil
}

func list[T any](ctx context.Context, s *Store, f Filter, q *query, itemsOf func(record.Record) []T) (Page[T], error) {
	page := Page[T]{Items: []T{}}
	onward, order := ">=", "received, partition, seq"
	if f.NewestFirst {
		onward, order = "<=", "received DESC, partition DESC, seq DESC"
	}
	var start position
	if f.Cursor != "" {
		var err error
		if start, err = parseCursor(f.Cursor); err != nil {
			return page, err
		}
		received := q.time(evidence.Micros(start.Received))
		// The first comparison is implied, and is the one that the primary key serves.
		q.where("received "+onward+" %[1]s AND (received, partition, seq) "+onward+" (%[1]s, %[2]s, %[3]s)",
			received, q.bind("UInt64", start.Partition), q.bind("UInt64", start.Seq))
	}
	limit := min(cmp.Or(max(f.Limit, 0), defaultLimit), maxLimit)
	sql := fmt.Sprintf("SELECT toUnixTimestamp64Micro(received), partition, seq, body FROM records%s ORDER BY %s LIMIT %d", q.conditions(), order, limit+1)

	ctx, full := context.WithCancel(ctx)
	defer full()
	var at position
	var body string
	rows, size := 0, 0
	err := s.each(ctx, sql, q.args, []any{&at.Received, &at.Partition, &at.Seq, &body}, func() {
		if rows++; page.Next != "" {
			return
		}
		if size >= maxPageBytes || rows > limit {
			if page.Next = at.cursor(); rows <= limit {
				full()
			}
			return
		}
		size += len(body)
		for i, item := range itemsOf(recordOf(body, at)) {
			here := position{at.Received, at.Partition, at.Seq, uint64(i)}
			switch {
			case at == position{start.Received, start.Partition, start.Seq, 0} && here.Skip < start.Skip:
			case len(page.Items) < limit:
				page.Items = append(page.Items, item)
			case page.Next == "":
				page.Next = here.cursor()
			}
		}
	})
	if page.Next != "" {
		return page, nil
	}
	return page, failed("querying", err)
}

// recordOf shows a row that someone has damaged as such, so that the others can still be listed.
func recordOf(body string, at position) (r record.Record) {
	if json.Unmarshal([]byte(body), &r) == nil {
		return r
	}
	return record.Record{Event: schema.Event{Type: record.Refused}, Partition: int(at.Partition), Received: evidence.Micros(at.Received).Time(),
		Refusal: &record.Refusal{Error: "unreadable", Message: fmt.Sprintf("the stored row %d cannot be read; run `whoasked verify`", at.Seq)}}
}
