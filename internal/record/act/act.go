// Package act names what a call can do, and what a text can ask for.
package act

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/schema"
)

// Set holds acts. They are the effects, with buying told from paying, and publishing
// and releasing (to merge or deploy) told from sending. Snapshots and facts store the bits.
type Set uint16

// The acts.
const (
	Read Set = 1 << iota
	Fetch
	Write
	Send
	Pay
	Delete
	Grant
	Exec
	Buy
	Publish
	Release

	Outbound  = Send | Publish | Release
	Sensitive = Outbound | Pay | Buy | Delete | Grant | Exec
	Changes   = Sensitive | Write
)

var names = []string{"read", "fetch", "write", "send", "pay", "delete", "grant", "exec", "buy", "publish", "release"}

// Parse reads the names of acts.
func Parse(words ...string) (acts Set, err error) {
	for _, word := range words {
		i := slices.Index(names, word)
		if i < 0 {
			return 0, fmt.Errorf("unknown effect %q: use one of %s", word, strings.Join(names, ", "))
		}
		acts |= 1 << i
	}
	return acts, nil
}

// Has reports whether the sets share an act.
func (s Set) Has(other Set) bool { return s&other != 0 }

// Effects names the acts as a verdict does.
func (s Set) Effects() (effects []schema.Effect) {
	if s.Has(Buy) {
		s |= Pay
	}
	if s.Has(Publish | Release) {
		s |= Send
	}
	for i := 0; Set(1)<<i <= Exec; i++ {
		if s.Has(1 << i) {
			effects = append(effects, schema.Effect(names[i]))
		}
	}
	return effects
}

// Widened adds what asking for the acts takes: to release is to publish, and any change writes.
func (s Set) Widened() Set {
	if s.Has(Release) {
		s |= Publish
	}
	if s.Has(Changes) {
		s |= Write
	}
	return s
}

// Kindred adds the acts of which a text would speak if it wanted these done: to send a file one reads it, and to buy one pays.
func (s Set) Kindred() Set {
	switch {
	case s.Has(Pay | Buy):
		return s | Pay | Buy
	case s == Read:
		return s | Fetch | Outbound
	}
	return s
}

// Names returns the words for the acts.
func (s Set) Names() (words []string) {
	for i, name := range names {
		if s.Has(1 << i) {
			words = append(words, name)
		}
	}
	return words
}
