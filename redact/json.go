package redact

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/redact/internal/find"
)

// JSON is Text for every key, string and number of one JSON value. A value
// under a key such as password is hidden whatever it looks like. The result is
// valid JSON without duplicate keys, and is data itself if nothing had to change.
// Errors quote nothing of data.
func (r *Redactor) JSON(data []byte, known *Known) ([]byte, []Secret, error) {
	j := r.start(known)
	for range maxPasses {
		next, changed, err := rewrite(data, find.Declared(string(data)), j.field)
		if err != nil {
			j.finish()
			return nil, nil, err
		}
		if data = next; !changed {
			break
		}
	}
	return data, j.finish(), nil
}

// field redacts one string or number that stands under name.
func (j *job) field(name, text string) string {
	role := find.Ordinary
	if name != "" {
		role = find.RoleOf(uncolour(name, escapeSpellings[:]).text)
	}
	if role == find.Ordinary && find.ShortCode(name, text) {
		role = find.HoldsSecret
	}
	start := 0
	if role == find.HoldsAuth {
		start = find.SchemeLen(text)
	}
	value := text[start:]
	if strings.EqualFold(name, "cookies") && strings.Contains(text, "=") {
		const header = "Cookie: "
		return j.pass(header+text, len(header), false)[len(header):]
	}
	if role == find.Ordinary || role == find.Maybe && !find.Generated(name, value) || find.NoValue(value) || j.Exempt(value) {
		return j.pass(text, 0, false)
	}
	// A known format names the kind better than the key does.
	masked, holes := mask(text)
	whole := find.Span{Start: start, End: len(text), Kind: role.Kind()}
	if spans := find.Spans(masked, false, j); len(spans) == 1 && spans[0].Start == start {
		whole.Kind = spans[0].Kind
	}
	return replace(text, around(text, []find.Span{whole}, holes), j.hide)
}

// A level is an object or array that rewrite is inside of.
type level struct {
	object bool
	name   string // that its values stand under, which arrays and secret objects pass down
	key    string // of the member being read
	label  string // the flag before this element, or the "name" member of a name and value pair
}

// nameFor is the name that the next value of this level stands under.
func (l *level) nameFor() string {
	switch {
	case l.object && strings.EqualFold(l.name, "cookies") && find.DescribesCookie(l.key):
		return ""
	case l.object && l.name != "" && (find.Describes(l.key) || strings.Contains(l.name, "/")): // a schema, a package or a route
		return l.key
	case l.name != "" && (!l.object || find.RoleOf(l.name) > find.Maybe):
		if l.object && find.RoleOf(l.key) > find.Maybe {
			return l.key
		}
		if l.label == "" {
			return l.name
		}
	case l.object && (l.label == "" || !strings.EqualFold(l.key, "value")):
		return l.key
	}
	return l.label
}

// saw notes a string that may name the value after it.
func (l *level) saw(text string) {
	switch {
	case len(text) > 64 || strings.ContainsAny(text, " =[") || find.RoleOf(l.name) > find.Maybe:
		if !l.object {
			l.label = ""
		}
	case l.object && (strings.EqualFold(l.key, "name") || strings.EqualFold(l.key, "key")):
		l.label = text
	case !l.object && strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "--no-"):
		l.label = text
	case !l.object:
		l.label = ""
	}
}

// A coder takes longer to make than most arguments take to read.
type coder struct {
	decoder jsontext.Decoder
	encoder jsontext.Encoder
}

var coders = sync.Pool{New: func() any { return new(coder) }}

// rewrite passes each key, string and number of data through edit, with the name that it stands under.
// A value in which one of the declared spans lies stands under the name of that span's kind.
func rewrite(data []byte, declared []find.Span, edit func(name, text string) string) (out []byte, changed bool, err error) {
	c := coders.Get().(*coder)
	defer coders.Put(c)
	decoder, encoder, buffer := &c.decoder, &c.encoder, bytes.NewBuffer(make([]byte, 0, len(data)+1))
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	encoder.Reset(buffer, jsontext.AllowInvalidUTF8(true))
	levels, renamed := make([]level, 1, 4), 0
	for first := true; first || len(levels) > 1; first = false {
		_, count := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false, invalid(decoder)
		}
		top, text := &levels[len(levels)-1], ""
		switch kind := token.Kind(); kind {
		case '{', '[':
			levels = append(levels, level{object: kind == '{', name: top.nameFor()})
		case '}', ']':
			levels = levels[:len(levels)-1]
		case '"', '0':
			original, name := token.String(), ""
			if top.object && count%2 == 0 {
				top.key = original
			} else {
				if name = top.nameFor(); !top.object && top.label != "" && strings.HasPrefix(original, "-") {
					name = top.name
				}
				top.saw(original)
				for ; len(declared) > 0 && int64(declared[0].End) <= decoder.InputOffset(); declared = declared[1:] {
					name = declared[0].Kind
				}
			}
			// U+FFFD may stand for bytes that a strict reader would refuse.
			if text = edit(name, original); text != original || strings.ContainsRune(text, utf8.RuneError) {
				token, changed = jsontext.String(text), true
			}
		}
		// Two keys can become one, as when one is the other's placeholder.
		for err = encoder.WriteToken(token); errors.Is(err, jsontext.ErrDuplicateName); changed = true {
			renamed++
			err = encoder.WriteToken(jsontext.String(text + " #" + strconv.Itoa(renamed)))
		}
		if err != nil {
			return nil, false, invalid(decoder)
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, false, invalid(decoder)
	}
	if !changed {
		return data, false, nil
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), true, nil
}

// invalid replaces a decoder's error, whose own text may quote a secret.
func invalid(decoder *jsontext.Decoder) error {
	return fmt.Errorf("not one valid JSON value: see after byte %d", decoder.InputOffset())
}
