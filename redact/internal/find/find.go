// Package find locates secrets in text. One pass looks for keywords, and each
// keyword wakes the finder that reads the few bytes around it.
package find

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/formats"
	"github.com/whoasked/whoasked/redact/internal/keywords"
)

// Span is one secret: text[Start:End].
type Span struct {
	Start, End int
	Kind       string
	// Rank chooses between the kinds of spans that start together. The lowest wins.
	Rank int
}

// The kinds that come from a secret's context rather than its format.
const (
	Password   = "password"
	Secret     = "secret"
	Token      = "token"
	BasicAuth  = "basic-auth"
	Cookie     = "cookie"
	PrivateKey = "private-key"
	Custom     = "custom"
)

// Caller adds what only the caller knows to a search. It sees decoded text too.
type Caller interface {
	// More appends the secrets that the caller finds itself.
	More(spans []Span, text string, open bool) []Span
	// Exempt reports whether a value is never to be hidden.
	Exempt(value string) bool
}

// A finder reads around the keyword text[at:end]. It returns the position
// before which it need not be woken again, which is what keeps a search linear.
type finder func(s *scan, at, end int) int

type index struct {
	set     *keywords.Set
	owner   []int // for each keyword, its place in finders
	finders []finder
	kinds   map[string]bool
}

var load = sync.OnceValue(func() *index {
	rules, err := formats.Load()
	if err != nil {
		panic("redact: " + err.Error()) // the rules are compiled in, and a test loads them
	}
	x := &index{kinds: map[string]bool{Password: true, Secret: true, Token: true, BasicAuth: true, Cookie: true, PrivateKey: true, Custom: true}}
	var words []string
	add := func(find finder, triggers ...string) {
		for _, word := range triggers {
			words, x.owner = append(words, word), append(x.owner, len(x.finders))
		}
		x.finders = append(x.finders, find)
	}
	for rank, rule := range rules {
		x.kinds[rule.Kind] = true
		add(func(s *scan, at, end int) int {
			return rule.Try(s.text, at, end, s.open, func(start, end int) {
				s.push(Span{start, end, rule.Kind, rank})
			})
		}, rule.Keywords...)
	}
	add((*scan).named, nameKeywords...)
	add((*scan).foreignProse, passwordKeywords()...)
	add((*scan).declaration, declarationKeywords...)
	add((*scan).fieldLabel, fieldKeywords()...)
	add((*scan).typed, typingCalls...)
	add((*scan).typedInto, " into the ")
	add((*scan).snapshotField, "textbox ", "spinbutton ")
	add((*scan).inputElement, "<input")
	add((*scan).cookieKey, strings.Fields(string(cookieKeys))...)
	add((*scan).jarLine, jarKeywords...)
	add((*scan).printedCookie, "<cookie ", "set-cookie3: ")
	add((*scan).literal, "--from-literal")
	add((*scan).userinfo, "://")
	add((*scan).goDSN, "@tcp(")
	add((*scan).bearer, "bearer")
	add((*scan).basic, "basic ")
	add((*scan).privateKey, "private key", "private+key")
	add((*scan).loginCall, "login(", "log_in(", "authenticate(", "basicauth(", "auth=(")
	add((*scan).identifiedBy, "identified by ")
	for _, program := range programs {
		add(program.find, program.names...)
	}
	x.set = keywords.New(words)
	return x
})

// IsKind reports whether a search can give this kind.
func IsKind(kind string) bool { return load().kinds[kind] }

const (
	// contextRank ranks after every format.
	contextRank = 1 << 20
	// surroundingsRank is for what a document's other fields or a table's header give away.
	surroundingsRank = contextRank - 1
)

// block is how much text is searched for keywords at a time, which bounds the memory for their matches.
const block = 4096

type scan struct {
	text    string
	open    bool
	depth   int
	caller  Caller
	spans   []Span
	matches []keywords.Match
	// asleep holds what each finder last returned, plus epoch. Raising epoch
	// past the text resets all of them at no cost to a short search.
	asleep []int
	epoch  int

	outlined     []int // the places that call for the text's outline
	tableEnd     int   // of the lines that were read as a table
	typedEnd     int   // of the last line that was read as a typed row
	escapedLines []Span
	nameRole     latest[Role]
	labelKind    latest[string]
}

var scans = sync.Pool{New: func() any { return new(scan) }}

// Spans returns the secrets in text, in order and without overlaps. With open,
// the text may go on, so what looks like the start of a secret at its end counts.
func Spans(text string, open bool, caller Caller) []Span { return search(text, open, caller, 0) }

func search(text string, open bool, caller Caller, depth int) []Span {
	x := load()
	s := scans.Get().(*scan)
	if s.asleep == nil || s.epoch > 1<<30 {
		s.asleep, s.epoch = make([]int, len(x.finders)), 0
	}
	s.text, s.open, s.caller, s.depth = text, open, caller, depth
	for from := 0; from < len(text); from += block {
		s.matches = x.set.Find(s.matches, text, from, min(len(text), from+block))
		for _, match := range s.matches {
			for _, hit := range x.set.Hits(match) {
				if owner, at := x.owner[hit.Word], match.End-hit.Len; s.epoch+at >= s.asleep[owner] {
					s.asleep[owner] = s.epoch + min(len(text), x.finders[owner](s, at, match.End))
				}
			}
		}
	}
	if len(s.outlined) > 0 {
		slices.Sort(s.outlined)
		s.declared()
	}
	for _, line := range s.escapedLines {
		s.searchEscapedLine(line.Start, line.End)
	}
	spans := slices.DeleteFunc(caller.More(s.spans, text, open), func(span Span) bool {
		return caller.Exempt(text[span.Start:span.End])
	})
	s.spans = Merge(spans)
	if depth < maxEncodings {
		s.escaped()
		s.encoded()
	}
	spans = s.spans
	*s = scan{matches: s.matches, asleep: s.asleep, epoch: s.epoch + len(text)}
	scans.Put(s)
	return Merge(spans)
}

func (s *scan) add(start, end int, kind string) {
	if start < end {
		s.push(Span{start, end, kind, contextRank})
	}
}

// push doubles a long list, which append would copy again and again.
func (s *scan) push(span Span) {
	if len(s.spans) == cap(s.spans) {
		s.spans = slices.Grow(s.spans, len(s.spans))
	}
	s.spans = append(s.spans, span)
}

func (s *scan) addSurrounded(start, end int, kind string) {
	s.push(Span{start, end, kind, surroundingsRank})
}

// cut reports whether the end of the text may have cut short what ends at end.
func (s *scan) cut(end int) bool { return s.open && end == len(s.text) }

// Merge sorts spans and joins those that overlap.
func Merge(spans []Span) []Span {
	if len(spans) < 2 {
		return spans
	}
	slices.SortFunc(spans, func(a, b Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.Kind, b.Kind))
	})
	merged := spans[:1]
	for _, span := range spans[1:] {
		if last := &merged[len(merged)-1]; span.Start < last.End {
			last.End = max(last.End, span.End)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
