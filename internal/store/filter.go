package store

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/idna"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store/evidence"
	"github.com/whoasked/whoasked/schema"
)

// Filter selects records. Each field that is set narrows it.
type Filter struct {
	Agent, Session, User string
	// Agents, unless nil, are the only agents that the reader may see.
	Agents []string
	// Verdict is the real ruling, also where it was only observed.
	Verdict    string
	Tool, Mode string
	// Fate matches actions only.
	Fate record.Fate
	// Text is words that a record must all have, in any case.
	Text string
	// Target matches a target's value in any case. A host also matches its subdomains, and the addresses and URLs at them.
	Target string
	// Origin and Digest match a source, and the actions that it asked for.
	Origin, Digest       string
	Type, Rule, Incident string
	// ID is an event's id. In Findings it may also be a finding's.
	ID          string
	MinSeverity schema.Severity
	// Since is inclusive and Until exclusive. Both go by arrival.
	Since, Until time.Time
	// Limit is 100 if not set, and 1,000 at most.
	Limit       int
	Cursor      string
	NewestFirst bool
}

// query has the conditions that events and findings share.
func (f Filter) query() *query {
	q := new(query)
	f.narrow(q)
	return q
}

// within returns the conditions of another filter, for a subquery.
func (q *query) within(f Filter) string {
	outer := q.clauses
	defer func() { q.clauses = outer }()
	q.clauses = []string{"1"}
	f.narrow(q)
	return strings.Join(q.clauses, " AND ")
}

func (f Filter) narrow(q *query) {
	for _, field := range []struct{ sql, value string }{
		{"agent = %s", f.Agent}, {"session = %s", f.Session}, {"user = %s", f.User}, {"type = %s", f.Type},
		{"origin = %s", f.Origin}, {"incident = %s", f.Incident}, {"has(rules, %s)", f.Rule}, {"verdict = %s", f.Verdict},
		{"has([digest, cause_digest], %s)", f.Digest}, {"tool = %s", f.Tool}, {"mode = %s", f.Mode},
	} {
		if field.value != "" {
			q.where(field.sql, q.text(field.value))
		}
	}
	if f.Target != "" {
		q.whereTarget(strings.ToLower(f.Target))
	}
	for word := range strings.FieldsSeq(f.Text) {
		q.whereWord(word)
	}
	if f.Fate != "" {
		q.where("type = 'action' AND %s = %s", placeholder(q.fate(f)), q.text(string(f.Fate)))
	}
	if f.Agents != nil {
		q.where("has(%s, agent)", q.bind("Array(String)", f.Agents))
	}
	if f.MinSeverity.Rank() > 0 {
		enough := q.severitiesFrom(f.MinSeverity)
		q.where("hasAny(severities, %s)", enough)
		if f.Rule != "" {
			q.where("arrayExists((r, s) -> r = %s AND has(%s, s), rules, severities)", q.text(f.Rule), enough)
		}
	}
	if !f.Since.IsZero() {
		q.where("received >= %s", q.time(micros(f.Since)))
	}
	if !f.Until.IsZero() {
		q.where("received < %s", q.time(micros(f.Until)))
	}
}

// A pattern with Unicode classes is slow to compile, and every hook call would pay for that.
var domain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:@|\*?\.)?((?:[\pL\pN_-]+\.)+[\pL\pN-]+)\.?$`) })

// whereTarget uses the index unless the target may be a domain.
func (q *query) whereTarget(target string) {
	found := domain().FindStringSubmatch(target)
	if found == nil {
		q.where("has(target_keys, %s)", q.text(target))
		return
	}
	host, _ := idna.ToASCII(found[1])
	q.where("arrayExists(key -> key IN (%s, %s) OR endsWith(key, %s) AND position(key, '/') = 0, target_keys)", q.text(target), q.text(host), q.text("."+host))
}

// whereWord looks in the record's values, and not in the names of its fields. The first test is the quick one.
func (q *query) whereWord(word string) {
	quoted, _ := jsontext.AppendQuote(nil, word)
	q.where(`positionCaseInsensitiveUTF8(body, %[1]s) > 0 AND positionCaseInsensitiveUTF8(replaceRegexpAll(body, '[{,]"[a-z_]+":', ' '), %[1]s) > 0`,
		q.text(string(quoted[1:len(quoted)-1])))
}

func (q *query) severitiesFrom(lowest schema.Severity) placeholder {
	return q.bind("Array(String)", []string{"info", "low", "medium", "high", "critical"}[lowest.Rank()-1:])
}

func micros(at time.Time) evidence.Micros {
	if at.After(latest) {
		at = latest
	}
	return evidence.Micros(max(at.UnixMicro(), 0))
}
