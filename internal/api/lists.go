package api

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxWords     = 16
)

// filter reads the parameters that all lists share.
func (s *Server) filter(c call) (f store.Filter, err error) {
	query := c.URL.Query()
	f = store.Filter{
		Agent: query.Get("agent"), Session: query.Get("session"), User: query.Get("user"), ID: query.Get("id"),
		Target: query.Get("target"), Origin: query.Get("origin"), Digest: query.Get("digest"),
		Type: query.Get("type"), Rule: query.Get("rule"), Incident: query.Get("incident"),
		MinSeverity: schema.Severity(query.Get("severity")), Cursor: query.Get("cursor"),
		Tool: query.Get("tool"), Verdict: query.Get("verdict"), Mode: query.Get("mode"), Text: query.Get("text"),
		Fate:    record.Fate(strings.NewReplacer("-", " ", "_", " ").Replace(query.Get("fate"))),
		Passage: query.Get("passage"), Partly: query.Get("match") == "part", Folded: query.Get("folded") == "true",
		Limit: defaultLimit, NewestFirst: query.Get("order") == "newest", OwnTime: true,
	}
	// What is stored is redacted, so what is sought must be too.
	for _, text := range []*string{&f.Session, &f.User, &f.ID, &f.Target, &f.Origin, &f.Tool, &f.Text} {
		*text, _ = s.Policy().Redactor.Text(*text, nil)
	}
	if text := query.Get("limit"); text != "" {
		if f.Limit, err = strconv.Atoi(text); err != nil || f.Limit < 1 || f.Limit > maxLimit {
			return f, invalid("limit: must be 1 to 1000")
		}
	}
	if order := query.Get("order"); order != "" && order != "oldest" && !f.NewestFirst {
		return f, invalid("order: must be oldest or newest")
	}
	if err := cmp.Or(
		oneOf("match", query.Get("match"), "whole", "part"),
		oneOf("severity", f.MinSeverity, schema.Info, schema.Low, schema.Medium, schema.High, schema.Critical),
		oneOf("verdict", schema.Ruling(f.Verdict), schema.Allow, schema.Hold, schema.Deny),
		oneOf("mode", schema.Mode(f.Mode), schema.Gated, schema.Reported, schema.Observed),
		oneOf("type", schema.Type(f.Type), record.Types...),
		oneOf("fate", f.Fate, record.Fates...),
	); err != nil {
		return f, err
	}
	if len(strings.Fields(f.Text)) > maxWords {
		return f, invalid("text: must be 16 words at most")
	}
	if f.Since, err = moment("since", query.Get("since")); err != nil {
		return f, err
	}
	if f.Until, err = moment("until", query.Get("until")); err != nil {
		return f, err
	}
	if !f.Until.IsZero() && f.Until.Before(f.Since) {
		return f, invalid("the range ends before it begins; swap since and until")
	}
	return f, nil
}

// oneOf refuses a value that could match nothing, since an empty list would say that nothing happened.
func oneOf[T ~string](name string, value T, known ...T) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	var words []string
	for _, word := range known {
		words = append(words, string(word))
	}
	last := len(words) - 1
	return invalid(name + ": must be " + strings.Join(words[:last], ", ") + " or " + words[last])
}

// storedFilter begins a read of the store. It also pseudonymises, as the store's rows were.
func (s *Server) storedFilter(c call) (store.Filter, error) {
	f, err := s.filter(c)
	if err == nil {
		s.catchUp(c)
	}
	for _, text := range []*string{&f.User, &f.Target, &f.Origin, &f.Text} {
		*text = s.Policy().Redactor.Pseudonymise(*text)
	}
	return f, err
}

func moment(name, text string) (time.Time, error) {
	at, err := config.ParseMoment(text)
	if err != nil {
		return at, invalid(name + ": " + err.Error())
	}
	return at, nil
}

// listed is how a filter sees an item that lives in the gate and not in the store.
type listed struct {
	id, agent, session, user, origin, digest string
	tools, targets, rules                    []string
	fates                                    []record.Fate
	severity                                 schema.Severity
	created                                  time.Time
	// dated are other times by which a range finds it.
	dated []time.Time
	// rank, if set, orders before the time does.
	rank string
}

func (l listed) key() string { return l.rank + l.created.UTC().Format("20060102150405.000000") + l.id }

func (l listed) passes(f store.Filter) bool {
	is := func(want, have string) bool { return want == "" || want == have }
	holds := func(have, want string) bool {
		return f.Partly && strings.Contains(strings.ToLower(have), strings.ToLower(want))
	}
	named := func(want, have string) bool { return is(want, have) || holds(have, want) }
	among := func(want string, all ...string) bool {
		return want == "" || slices.ContainsFunc(all, func(have string) bool { return strings.EqualFold(have, want) || holds(have, want) })
	}
	reaches := func(target string) bool { return isAt(target, f.Target) }
	inRange := func(at time.Time) bool { return !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until)) }

	whose := is(f.ID, l.id) && named(f.Agent, l.agent) && named(f.Session, l.session) && among(f.User, l.user)
	source := named(f.Origin, l.origin) && is(f.Digest, l.digest)
	target := among(store.BareTarget(f.Target), l.targets...) || slices.ContainsFunc(l.targets, reaches)
	call := among(f.Tool, l.tools...) && target && (f.Fate == "" || slices.Contains(l.fates, f.Fate))
	finding := among(f.Rule, l.rules...) && l.severity.Rank() >= f.MinSeverity.Rank()
	return whose && source && call && finding && (inRange(l.created) || slices.ContainsFunc(l.dated, inRange))
}

// isAt reports whether a target is the one that is sought, or lies at that domain or under that URL.
func isAt(target, sought string) bool {
	target, sought = strings.ToLower(store.BareTarget(target)), strings.ToLower(store.BareTarget(sought))
	authority, _, _ := strings.Cut(target, "/")
	host, _, _ := strings.Cut(authority[strings.LastIndexByte(authority, '@')+1:], ":")
	return strings.HasPrefix(target+"/", sought+"/") || strings.HasSuffix("."+host, "."+strings.TrimLeft(sought, "@*."))
}

func valuesOf(targets []record.Target) (values []string) {
	for _, target := range targets {
		values = append(values, target.Value)
	}
	return values
}

// counted is a page that knows how many items all its pages have.
type counted[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
	Total int    `json:"total"`
}

func countedPage[T any](items []T, f store.Filter, describe func(T) listed) (counted[T], error) {
	passing := slices.DeleteFunc(items, func(item T) bool { return !describe(item).passes(f) })
	some, err := page(passing, f, describe)
	return counted[T]{some.Items, some.Next, len(passing)}, err
}

// page filters, orders and cuts such items as the store would.
func page[T any](items []T, f store.Filter, describe func(T) listed) (store.Page[T], error) {
	after, err := base64.RawURLEncoding.DecodeString(f.Cursor)
	if err != nil {
		return store.Page[T]{}, store.ErrBadCursor
	}
	direction := 1
	if f.NewestFirst {
		direction = -1
	}
	type keyed struct {
		key  string
		item T
	}
	var kept []keyed
	for _, item := range items {
		if l := describe(item); l.passes(f) && (f.Cursor == "" || direction*strings.Compare(l.key(), string(after)) > 0) {
			kept = append(kept, keyed{l.key(), item})
		}
	}
	slices.SortFunc(kept, func(a, b keyed) int { return direction * strings.Compare(a.key, b.key) })
	result := store.Page[T]{Items: []T{}}
	if len(kept) > f.Limit {
		kept = kept[:f.Limit]
		result.Next = base64.RawURLEncoding.EncodeToString([]byte(kept[f.Limit-1].key))
	}
	for _, k := range kept {
		result.Items = append(result.Items, k.item)
	}
	return result, nil
}
