package emit

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/whoasked/whoasked/schema"
)

const (
	// JSON writes one byte of text as six at worst, so this much always fits.
	partBytes = schema.MaxEventBytes / 8
	// A part ends at a line break if there is one this close to its end.
	lookBack = 64 << 10
)

// Split returns the event itself if it fits, or has no long text to divide.
// Otherwise the first part keeps the event's type and id, and the rest are
// sources, each of which continues the one before. No text is lost, and the same
// event always gives the same parts.
func Split(event schema.Event) []schema.Event {
	if len(event.Text) <= partBytes {
		return []schema.Event{event}
	}
	encoded, err := event.Encode()
	if err != nil || len(encoded) <= schema.MaxEventBytes {
		return []schema.Event{event}
	}
	sum := sha256.Sum256(encoded)
	if event.ID == "" {
		event.ID = fmt.Sprintf("%x", sum[:12])
	}
	var all []schema.Event
	for text, part := event.Text, event; text != ""; {
		end := cut(text)
		part.Text, text = text[:end], text[end:]
		all = append(all, part)

		part.Continues, part.ID = part.ID, fmt.Sprintf("%x.%d", sum[:12], len(all)+1)
		if part.Type != schema.Source {
			part.Type, part.Kind = schema.Source, string(event.Type)
			part.Role, part.User, part.Cwd, part.Parent, part.Grants = "", "", "", "", nil
		}
	}
	return all
}

// cut says where the first part of text ends: between lines or words if it can,
// and never inside a character.
func cut(text string) int {
	if len(text) <= partBytes {
		return len(text)
	}
	const from = partBytes - lookBack
	for _, gap := range []byte{'\n', ' '} {
		if i := strings.LastIndexByte(text[from:partBytes], gap); i >= 0 {
			return from + i + 1
		}
	}
	end := partBytes
	for end > partBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
