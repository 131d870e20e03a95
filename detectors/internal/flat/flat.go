// Package flat is a map for keys that are hashes already. Every word of every
// source is looked up several times, and Go's map, which hashes the key again, is slower.
package flat

import (
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Map holds values other than 0. The zero value is ready.
type Map struct {
	cells []cell // a power of two of them
	count int
}

// cell splits its key, so that it needs no padding.
type cell struct{ high, low, value uint32 }

func (c *cell) key() uint64 { return uint64(c.high)<<32 | uint64(c.low) }

// scatter is secret, so that no source can choose words that crowd one place.
var scatter = [2]uint64{rand.Uint64(), rand.Uint64() | 1}

// find returns the key's cell, or the free one where it belongs.
func (m *Map) find(key uint64) *cell {
	high, low := bits.Mul64(key^scatter[0], scatter[1])
	for at := high ^ low; ; at++ {
		if c := &m.cells[at&uint64(len(m.cells)-1)]; c.value == 0 || c.key() == key {
			return c
		}
	}
}

// Len counts the entries.
func (m *Map) Len() int { return m.count }

// Get returns 0 for a key that was never put.
func (m *Map) Get(key uint64) uint32 {
	if m.count == 0 {
		return 0
	}
	return m.find(key).value
}

// Put sets a key's value.
func (m *Map) Put(key uint64, value uint32) {
	m.Reserve(m.count + 1)
	c := m.find(key)
	if c.value == 0 {
		m.count++
	}
	*c = cell{uint32(key >> 32), uint32(key), value}
}

// Reserve makes room for count entries in all.
func (m *Map) Reserve(count int) {
	if count*4 > len(m.cells)*3 {
		m.grow(count)
	}
}

func (m *Map) grow(count int) {
	const fewest = 32
	before := m.cells
	m.cells = make([]cell, max(fewest, 1<<bits.Len(uint(count*4/3))))
	for i := range before {
		if c := &before[i]; c.value != 0 {
			*m.find(c.key()) = *c
		}
	}
}

// Clone returns a copy.
func (m *Map) Clone() Map { return Map{slices.Clone(m.cells), m.count} }

// All yields the entries, in an order that differs from run to run.
func (m *Map) All() iter.Seq2[uint64, uint32] {
	return func(yield func(uint64, uint32) bool) {
		for i := range m.cells {
			if c := &m.cells[i]; c.value != 0 && !yield(c.key(), c.value) {
				return
			}
		}
	}
}
