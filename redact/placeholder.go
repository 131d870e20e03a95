package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/find"
	"github.com/whoasked/whoasked/redact/internal/personal"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	opening        = "[REDACTED:"
	maxPlaceholder = 96
)

// An id is the part of a placeholder that tells one value from another.
type id struct {
	fingerprint uint64
	length      int
}

func format(kind string, fingerprint uint64, length int) string {
	text := append(append(append(make([]byte, 0, maxPlaceholder), opening...), kind...), ':')
	text = append(hex.AppendEncode(text, binary.BigEndian.AppendUint64(make([]byte, 0, 8), fingerprint)), ':')
	return string(append(strconv.AppendInt(text, int64(length), 10), ']'))
}

// parse reads the placeholder that text starts with, and returns its size or 0.
// Only kinds of our own pass, so a forged placeholder has no room for a secret.
func parse(text string) (value id, size int) {
	inner, opened := strings.CutPrefix(shape.Clip(text, 0, maxPlaceholder), opening)
	if !opened {
		return id{}, 0
	}
	inner, _, closed := strings.Cut(inner, "]")
	kind, rest, _ := strings.Cut(inner, ":")
	fingerprint, length, _ := strings.Cut(rest, ":")
	if !closed || len(fingerprint) != 16 || !shape.Hex.All(fingerprint) || len(length) > 8 || !shape.Digit.All(length) {
		return id{}, 0
	}
	if !find.IsKind(kind) && !slices.Contains(personal.Kinds, kind) {
		return id{}, 0
	}
	value.fingerprint, _ = strconv.ParseUint(fingerprint, 16, 64)
	value.length, _ = strconv.Atoi(length)
	return value, len(opening) + len(inner) + 1
}

func kindOf(placeholder string) string {
	kind, _, _ := strings.Cut(placeholder[len(opening):], ":")
	return kind
}

// mask blanks out the placeholders in text, keeping every offset, and says where they are.
func mask(text string) (masked string, holes []find.Span) {
	most := strings.Count(text, opening)
	if most == 0 {
		return text, nil
	}
	holes = make([]find.Span, 0, most)
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; ; i++ {
		n := strings.IndexByte(text[i:], '[')
		if n < 0 {
			break
		}
		i += n
		if _, size := parse(text[i:]); size > 0 {
			holes = append(holes, find.Span{Start: i, End: i + size})
			out.WriteString(text[out.Len():i])
			out.WriteString(blanks[:size])
		}
	}
	out.WriteString(text[out.Len():])
	return out.String(), holes
}

var blanks = strings.Repeat(string(shape.Mask), maxPlaceholder)

// A key makes fingerprints: the first 64 bits of HMAC-SHA-256.
type key struct{ macs sync.Pool }

type mac struct {
	hash.Hash
	buffer [maxRecalled]byte
}

func newKey(secret []byte) *key {
	secret = slices.Clone(secret)
	return &key{sync.Pool{New: func() any { return &mac{Hash: hmac.New(sha256.New, secret)} }}}
}

func (k *key) fingerprint(value string) uint64 {
	m := k.macs.Get().(*mac)
	defer k.macs.Put(m)
	m.Reset()
	m.Write(append(m.buffer[:0], value...))
	return binary.BigEndian.Uint64(m.Sum(m.buffer[:0]))
}
