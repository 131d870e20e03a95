package store

import (
	"cmp"
	"fmt"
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
	// Partly lets a name match any part of a value, in any case. A user and a tool match in any case without it.
	Partly bool
	// Folded leaves out anomalies, and the records that only say what became of a call.
	Folded bool
	// Agents, unless nil, are the only agents that the reader may see.
	Agents []string
	// Verdict is the real ruling, also where it was only observed.
	Verdict    string
	Tool, Mode string
	// Fate matches actions, and with sequels the later records about them.
	Fate    record.Fate
	sequels bool
	// Text is words that a record must all have, in any case.
	Text string
	// Target matches a target's value in any case. A host also matches its subdomains, and the addresses and URLs at them.
	// A URL matches whatever its scheme and query, and also what lies under it.
	Target string
	// Origin and Digest match a source, and the actions that it asked for.
	Origin, Digest string
	// Passage matches the calls that the same words asked for, in whatever source.
	Passage              string
	Type, Rule, Incident string
	// ID is an event's id. In Findings it may also be a finding's.
	ID          string
	MinSeverity schema.Severity
	// Since is inclusive and Until exclusive. Both go by arrival, and with OwnTime also by the time that an event gives.
	Since, Until time.Time
	OwnTime      bool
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
	const same, sameInAnyCase = "%s = %%s", "lowerUTF8(%s) = lowerUTF8(%%s)"
	for _, name := range []struct{ column, sql, value string }{
		{"agent", same, f.Agent}, {"session", same, f.Session}, {"origin", same, f.Origin},
		{"user", sameInAnyCase, f.User}, {"tool", sameInAnyCase, f.Tool},
	} {
		if f.Partly {
			name.sql = "positionCaseInsensitiveUTF8(%s, %%s) > 0"
		}
		if name.value != "" {
			q.where(fmt.Sprintf(name.sql, name.column), q.text(name.value))
		}
	}
	hasRule := "has(rules, %s)" // which the index serves
	if f.Partly {
		hasRule = "arrayExists(rule -> " + f.ruleIs() + ", rules)"
	}
	for _, field := range []struct{ sql, value string }{
		{"type = %s", f.Type}, {"incident = %s", f.Incident}, {hasRule, f.Rule}, {"verdict = %s", f.Verdict},
		{"has([digest, cause_digest], %s)", f.Digest}, {"mode = %s", f.Mode},
		{"cause_digest != '' AND JSONExtractString(body, 'cause', 'passage') = %s", f.Passage},
	} {
		if field.value != "" {
			q.where(field.sql, q.text(field.value))
		}
	}
	if f.Folded {
		q.where("type != 'anomaly' AND (type NOT IN ('decision', 'approval', 'confirmation', 'recheck') OR notEmpty(rules))")
	}
	if f.Target != "" {
		q.whereTarget(strings.ToLower(f.Target), f.Partly)
	}
	for word := range strings.FieldsSeq(f.Text) {
		q.whereWord(word)
	}
	if f.Fate != "" {
		q.whereFate(f)
	}
	if f.Agents != nil {
		q.where("has(%s, agent)", q.bind("Array(String)", f.Agents))
	}
	if f.MinSeverity.Rank() > 0 {
		enough := q.severitiesFrom(f.MinSeverity)
		q.where("hasAny(severities, %s)", enough)
		if f.Rule != "" {
			q.where("arrayExists((rule, s) -> "+f.ruleIs()+" AND has(%s, s), rules, severities)", q.text(f.Rule), enough)
		}
	}
	if !f.Since.IsZero() {
		q.where("received >= %s", q.time(micros(f.Since)))
	}
	if !f.Until.IsZero() {
		q.whereBefore(f)
	}
}

// ruleIs is the SQL that compares one rule with the filter's, and wantsRule does the same.
func (f Filter) ruleIs() string {
	if f.Partly {
		return "positionCaseInsensitiveUTF8(rule, %s) > 0"
	}
	return "rule = %s"
}

func (f Filter) wantsRule(rule string) bool {
	return f.Rule == "" || rule == f.Rule || f.Partly && strings.Contains(strings.ToLower(rule), strings.ToLower(f.Rule))
}

// ownTime is SQL for the time that an event gives, or else for its arrival.
const ownTime = "ifNull(parseDateTime64BestEffortOrNull(JSONExtractString(body, 'time'), 6, 'UTC'), received)"

// whereBefore reads the own time only of what arrived after the range, so a range that ends now costs no more for it.
func (q *query) whereBefore(f Filter) {
	until := q.time(micros(f.Until))
	if !f.OwnTime {
		q.where("received < %s", until)
		return
	}
	late := q.within(Filter{Agent: f.Agent, Session: f.Session, Partly: f.Partly, Type: f.Type, Since: f.Until})
	dated := fmt.Sprintf("%[1]s >= %[2]s AND %[1]s < %[3]s", ownTime, q.time(micros(f.Since)), until)
	q.where("received < %s OR (partition, seq) IN (SELECT partition, seq FROM records WHERE %s)", until, placeholder(late+" AND "+dated))
}

// A pattern with Unicode classes is slow to compile, and every hook call would pay for that.
var domain = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:@|\*?\.)?((?:[\pL\pN_-]+\.)+[\pL\pN-]+)\.?$`) })

// BareTarget leaves out what two spellings of one URL may differ in: the scheme, the query and a slash at the end.
func BareTarget(target string) string {
	_, address, isURL := strings.Cut(target, "://")
	if !isURL {
		return target
	}
	address, _, _ = strings.Cut(address, "?")
	address, _, _ = strings.Cut(address, "#")
	return cmp.Or(strings.TrimSuffix(address, "/"), target)
}

// whereTarget uses the index only for a target that must be there as it is.
func (q *query) whereTarget(target string, partly bool) {
	bare := BareTarget(target)
	var wider []string
	if found := domain().FindStringSubmatch(bare); found != nil {
		host, _ := idna.ToASCII(found[1])
		wider = append(wider, fmt.Sprintf("key = %s OR endsWith(key, %s) AND position(key, '/') = 0", q.text(host), q.text("."+host)))
	}
	if site, _, hasPath := strings.Cut(bare, "/"); bare != target || hasPath && domain().MatchString(site) {
		const bareKey = "cutQueryStringAndFragment(replaceRegexpOne(key, '^[a-z]+://', ''))"
		wider = append(wider, fmt.Sprintf("startsWith(concat(%s, '/'), %s)", bareKey, q.text(bare+"/")))
	}
	if partly {
		wider = append(wider, fmt.Sprintf("position(key, %s) > 0", q.text(bare)))
	}
	if wider == nil {
		q.where("has(target_keys, %s)", q.text(target))
		return
	}
	q.where("arrayExists(key -> key = %s OR %s, target_keys)", q.text(target), placeholder(strings.Join(wider, " OR ")))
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
