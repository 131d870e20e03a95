package passage

import (
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/recent"
)

// Cache serves one lexicon. The zero value is ready, and safe for concurrent use.
type Cache struct{ workspace, other recent.Cache[*Text] }

// Read is the function Read, for a text without secrets. Nobody may change what it returns.
func (c *Cache) Read(lex *lexicon.Lexicon, source string, workspace bool) *Text {
	texts := &c.other
	if workspace {
		texts = &c.workspace
	}
	return texts.Get(source, func(keep bool) (*Text, int) {
		if !keep {
			return Read(lex, source, workspace), 0
		}
		const perPassage, perWord = 200, 40
		t := readInto(&Text{shared: true}, lex, source, workspace)
		size := 2*len(source) + perPassage*cap(t.Passages) + perWord*(cap(t.words)-len(t.words))
		for i := range t.Passages {
			size += perWord * len(t.Passages[i].Words)
		}
		return t, size
	})
}
