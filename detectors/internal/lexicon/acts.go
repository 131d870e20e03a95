package lexicon

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/schema"
)

// Acts is a set of things that can be asked for. They are the effects, with buying told from paying,
// and publishing and releasing (to merge or deploy) told from sending. Snapshots store the bits.
type Acts uint16

// The acts.
const (
	Read Acts = 1 << iota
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

var actNames = []string{"read", "fetch", "write", "send", "pay", "delete", "grant", "exec", "buy", "publish", "release"}

// ParseActs reads the names of acts.
func ParseActs(names ...string) (acts Acts, err error) {
	for _, name := range names {
		i := slices.Index(actNames, name)
		if i < 0 {
			return 0, fmt.Errorf("unknown effect %q: use one of %s", name, strings.Join(actNames, ", "))
		}
		acts |= 1 << i
	}
	return acts, nil
}

// Has reports whether the sets share an act.
func (a Acts) Has(other Acts) bool { return a&other != 0 }

// Effects names the acts as a verdict does.
func (a Acts) Effects() (effects []schema.Effect) {
	if a.Has(Buy) {
		a |= Pay
	}
	if a.Has(Publish | Release) {
		a |= Send
	}
	for i := 0; Acts(1)<<i <= Exec; i++ {
		if a.Has(1 << i) {
			effects = append(effects, schema.Effect(actNames[i]))
		}
	}
	return effects
}
