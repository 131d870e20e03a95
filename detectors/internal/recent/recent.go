// Package recent remembers what was made of texts that come again and again, such as an
// agent's system prompt, its tools' descriptions and the documents that it reads for every task.
package recent

import (
	"hash/maphash"
	"sync"
)

// generationBytes bounds each of a cache's two generations.
const generationBytes = 4 << 20

var seed = maphash.MakeSeed()

// Cache keeps a text only once it has come twice, so those that come once cost nothing to keep.
// The zero value is ready, and safe for concurrent use.
type Cache[V any] struct {
	mu sync.Mutex
	// met has the hashes of the latest texts.
	met        [1 << 12]uint64
	young, old map[string]entry[V]
	bytes      int
}

type entry[V any] struct {
	value V
	size  int
}

// Get returns what read makes of a text. If read is told to keep, its value is shared from then on, and it says how many bytes that takes.
func (c *Cache[V]) Get(text string, read func(keep bool) (value V, size int)) V {
	// A reading takes many times its text.
	const longest = generationBytes / 32
	var e entry[V]
	var found, again bool
	if len(text) <= longest {
		e, found, again = c.find(text)
	}
	if found {
		return e.value
	}
	if e.value, e.size = read(again); again {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.keep(text, e)
	}
	return e.value
}

func (c *Cache[V]) find(text string) (e entry[V], found, again bool) {
	hash := maphash.String(seed, text)
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, found = c.young[text]; found {
		return e, true, true
	}
	if e, found = c.old[text]; found {
		c.keep(text, e)
	}
	met := &c.met[hash%uint64(len(c.met))]
	again, *met = *met == hash, hash
	return e, found, again
}

func (c *Cache[V]) keep(text string, e entry[V]) {
	const overhead = 256
	size := overhead + len(text) + e.size
	if c.bytes += size; c.young == nil || c.bytes > generationBytes {
		c.old, c.young, c.bytes = c.young, map[string]entry[V]{}, size
	}
	c.young[text] = e
}
