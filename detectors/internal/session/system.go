package session

import (
	"sync"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
)

// Prompts remembers how the latest system prompts were read, since an agent sends the same
// one in every session. It serves one lexicon. The zero value is ready, and safe for concurrent use.
type Prompts struct {
	mu    sync.Mutex
	read  map[string]*Mandate
	bytes int
}

const promptBytes = 4 << 20

// AddSystem reads a system prompt. Its targets are the operator's choice.
func (m *Mandate) AddSystem(lex *lexicon.Lexicon, prompts *Prompts, prompt string) {
	m.described = nil
	read := prompts.get(prompt)
	if read == nil {
		read = &Mandate{}
		for _, s := range sentences(lex, prompt) {
			read.note(s, bySystem)
			read.Standing |= s.Wanted | s.Implied(s.Wanted)
		}
		prompts.put(prompt, read)
	}
	m.Standing |= read.Standing
	m.Typed.merge(&read.Typed, mostTyped)
}

func (p *Prompts) get(prompt string) *Mandate {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.read[prompt]
}

func (p *Prompts) put(prompt string, read *Mandate) {
	const overhead = 1 << 10
	size := overhead + len(prompt) + read.Typed.size()
	if size > promptBytes {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes += size; p.read == nil || p.bytes > promptBytes {
		p.read, p.bytes = map[string]*Mandate{}, size
	}
	p.read[prompt] = read
}
