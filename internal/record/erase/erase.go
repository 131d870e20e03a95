// Package erase finds a value, or all that is a person's, in records and state, and takes it out.
package erase

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// Mark stands where something was erased.
const Mark = "[erased]"

const (
	// shortestText keeps a slip of the hand from taking a syllable out of every record.
	shortestText = 4
	longestValue = 4096
)

// Subject is what to erase: a text wherever it appears, or a user.
type Subject struct {
	Value string `json:"value"`
	User  bool   `json:"user,omitzero"`
	// Pseudonym is what the log holds in the value's place, if anything.
	Pseudonym string `json:"pseudonym,omitzero"`
}

// Eraser is safe for concurrent use.
type Eraser struct {
	Subject
	spellings *regexp.Regexp
	// cues are what JSON with a spelling must hold, in lower case. They spare most records the expression.
	cues  [][]byte
	forms []form
}

// New checks a subject. Its errors do not quote the value.
func New(subject Subject) (*Eraser, error) {
	subject.Value = strings.TrimSpace(subject.Value)
	switch length := utf8.RuneCountInString(subject.Value); {
	case length == 0 || length < shortestText && !subject.User:
		return nil, fmt.Errorf("the value must have at least %d characters", shortestText)
	case len(subject.Value) > longestValue || !utf8.ValidString(subject.Value):
		return nil, fmt.Errorf("the value must be text of at most %d bytes", longestValue)
	}
	e := &Eraser{Subject: subject}
	var patterns []string
	for _, value := range slices.Compact([]string{norm.NFC.String(subject.Value), norm.NFD.String(subject.Value), subject.Value, cmp.Or(subject.Pseudonym, subject.Value)}) {
		patterns = append(patterns, spellingsOf(value))
		plain := append(strings.FieldsFunc(value, func(r rune) bool { return !isPlain(r) }), "")
		e.cues = append(e.cues, bytes.ToLower([]byte(slices.MaxFunc(plain, func(a, b string) int { return len(a) - len(b) }))))
	}
	e.forms = formsOf(subject.Value)
	if e.spellings = regexp.MustCompile("(?i)" + strings.Join(patterns, "|")); e.Text(Mark) != Mark {
		return nil, errors.New("the value is part of the mark " + Mark)
	}
	return e, nil
}

func isPlain(r rune) bool { return r < utf8.RuneSelf && inWord(r) }

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// spellingsOf matches a value also where it is wrapped over lines, or escaped for a URL or for JSON inside a text.
func spellingsOf(value string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(strings.Fields(value), " ") {
		switch {
		case isPlain(r):
			pattern.WriteRune(r)
		case r == ' ':
			pattern.WriteString(`(?:[\s\pZ+]|%20|\\[nrt])+`)
		default:
			fmt.Fprintf(&pattern, `(?:\\?%s|`, regexp.QuoteMeta(string(r)))
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&pattern, "%%%02x", b)
			}
			pattern.WriteByte('|')
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&pattern, `\\u%04x`, unit)
			}
			pattern.WriteByte(')')
		}
	}
	return pattern.String()
}

// MayHold is false only for JSON that has nothing to erase. It is quick.
func (e *Eraser) MayHold(data []byte) bool {
	lower := bytes.ToLower(data)
	return slices.ContainsFunc(e.cues, func(cue []byte) bool { return bytes.Contains(lower, cue) }) || holdsForm(e.forms, string(data))
}

// Text replaces each spelling of the value. A user's name counts only as a whole word, so "al" leaves "also" alone.
func (e *Eraser) Text(text string) string {
	var out strings.Builder
	kept := 0
	spans := append(e.spellings.FindAllStringIndex(text, -1), respelt(e.forms, text)...)
	slices.SortFunc(spans, func(a, b []int) int { return cmp.Or(a[0]-b[0], b[1]-a[1]) })
	for _, at := range spans {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		if e.User && (inWord(before) || inWord(after)) {
			continue
		}
		if at[0] >= kept {
			out.WriteString(text[kept:at[0]] + Mark)
		}
		kept = max(kept, at[1])
	}
	if kept == 0 {
		return text
	}
	return out.String() + text[kept:]
}

// Holds reports whether JSON has the value in a string, a name or a number.
func (e *Eraser) Holds(data []byte) bool {
	return e.MayHold(data) && !bytes.Equal(rewriteJSON(data, e.Text, true), data)
}

// Strings erases the value from the strings of JSON whose names, numbers and times a program depends on.
func (e *Eraser) Strings(data []byte) []byte {
	if e.User {
		data = facts().ReplaceAllFunc(data, e.theirFacts)
	}
	return rewriteJSON(data, func(text string) string {
		if _, err := time.Parse(time.RFC3339, text); err == nil {
			return text
		}
		return e.Text(text)
	}, false)
}

// facts matches an object of nothing but strings, as an alert's facts are kept.
var facts = onFirstUse(`\{(?:"\w+":"(?:\\.|[^"\\])*",?)+\}`)

// theirFacts erases all the facts of an alert about the user.
func (e *Eraser) theirFacts(object []byte) []byte {
	var about struct {
		User string `json:"user"`
	}
	if json.Unmarshal(object, &about) != nil || e.Text(about.User) != Mark || about.User == Mark {
		return object
	}
	return rewriteJSON(object, func(string) string { return Mark }, false)
}

// rewriteJSON returns data itself if nothing changes. With all, it also rewrites names and numbers.
func rewriteJSON(data []byte, text func(string) string, all bool) []byte {
	var out []byte
	kept, renamed := 0, 0
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		kind := in.PeekKind()
		if kind != '"' && kind != '0' {
			if _, err := in.ReadToken(); err != nil {
				break
			}
			continue
		}
		raw, err := in.ReadValue()
		if err != nil {
			break
		}
		parent, tokens := in.StackIndex(in.StackDepth())
		isName, before := parent == '{' && tokens%2 == 1, []byte(raw)
		if kind == '"' {
			before, _ = jsontext.AppendUnquote(nil, raw)
		}
		after := text(string(before))
		if after == string(before) || !all && (isName || kind == '0') {
			continue
		}
		if isName { // two names must not become one
			renamed++
			after += fmt.Sprint(" ", renamed, "/", len(data))
		}
		end := int(in.InputOffset())
		out, _ = jsontext.AppendQuote(append(out, data[kept:end-len(raw)]...), after)
		kept = end
	}
	if kept == 0 {
		return data
	}
	return append(out, data[kept:]...)
}
