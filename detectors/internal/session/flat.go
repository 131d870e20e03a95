package session

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// flat maps hashes to values other than 0. Every word of every source goes
// through one, and Go's map, which hashes the key again, is slower.
type flat struct {
	cells []cell // a power of two of them
	count int
}

// cell splits its key, so that it needs no padding.
type cell struct{ high, low, value uint32 }

func (c *cell) key() uint64 { return uint64(c.high)<<32 | uint64(c.low) }

// scatter is secret, so that no source can choose words that crowd one place.
var scatter = [2]uint64{rand.Uint64(), rand.Uint64() | 1}

// find returns the key's cell, or the free one where it belongs.
func (f *flat) find(key uint64) *cell {
	high, low := bits.Mul64(key^scatter[0], scatter[1])
	for at := high ^ low; ; at++ {
		if c := &f.cells[at&uint64(len(f.cells)-1)]; c.value == 0 || c.key() == key {
			return c
		}
	}
}

func (f *flat) get(key uint64) uint32 {
	if f.count == 0 {
		return 0
	}
	return f.find(key).value
}

func (f *flat) put(key uint64, value uint32) {
	f.reserve(f.count + 1)
	c := f.find(key)
	if c.value == 0 {
		f.count++
	}
	*c = cell{uint32(key >> 32), uint32(key), value}
}

// reserve makes room for count entries in all.
func (f *flat) reserve(count int) {
	const fewest = 32
	if count*4 <= len(f.cells)*3 {
		return
	}
	before := f.cells
	f.cells = make([]cell, max(fewest, 1<<bits.Len(uint(count*4/3))))
	for i := range before {
		if c := &before[i]; c.value != 0 {
			*f.find(c.key()) = *c
		}
	}
}

func (f *flat) all() iter.Seq2[uint64, uint32] {
	return func(yield func(uint64, uint32) bool) {
		for i := range f.cells {
			if c := &f.cells[i]; c.value != 0 && !yield(c.key(), c.value) {
				return
			}
		}
	}
}
