package session

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

const (
	longestKept = 1200
	mostReceipt = 16
	mostAuthors = 32
)

// Reader adds one source's passages to the session.
type Reader struct {
	state  *State
	source *Source
	number uint32
	call   *Call
	runs   runs
	last   *Passage
	bytes  int
}

// Open starts a source. Call is the action that returned it, or nil.
func (s *State) Open(source Source, call *Call) *Reader {
	s.Sources = append(s.Sources, &source)
	if source.ByOutsider() {
		s.Tainted = source.ID
	}
	if call == nil {
		call = &Call{}
	}
	return &Reader{state: s, source: &source, number: s.Dropped + uint32(len(s.Sources)), call: call}
}

// echoes reports whether the agent's own call said it, which makes it no origin.
func (r *Reader) echoes(key uint64) bool {
	_, found := slices.BinarySearch(r.call.Echo, uint32(key))
	return found
}

func (r *Reader) sighting(p *passage.Passage) Sighting {
	switch labels := r.source.Labels; {
	case labels.Has(Trusted):
		return Data
	case labels.Has(Local | Setup):
		return Worked
	case p.Flags.MayInstruct():
		return Told
	case !p.Flags.Has(passage.Field) || labels.Has(Web|Requester|Derived):
		return Said
	case p.Author != "":
		return Authored
	}
	return Data
}

// Add indexes one passage.
func (r *Reader) Add(p *passage.Passage) {
	s, how := r.state, r.sighting(p)
	field := how.Has(Data | Authored)
	if r.source.Labels.Has(Private) {
		how |= Secret
	}
	fresh := false
	for i := range p.Words {
		key := p.Words[i].Hash
		// A record that a lookup finds shows that its id exists, though the agent said it first.
		if r.echoes(key) && (!field || r.call.Acts.Has(lexicon.Changes)) {
			continue
		}
		fresh = true
		s.see(key, how, r.number)
		if run, sampled := r.runs.next(key); sampled && !r.source.Labels.Has(Trusted) && s.Copied.get(run) == 0 {
			s.Copied.put(run, uint32(how)|r.number<<sightingBits, mostCopied)
		}
	}
	for _, address := range p.Addresses {
		if key := addressHash(address.Key()); !r.echoes(key) {
			s.see(key, how, r.number)
		}
		if key := addressHash(address.HostKey()); address.IsWeb() && !r.echoes(key) {
			s.see(key, how, r.number)
		}
	}
	s.Priced = s.Priced || field && p.Flags.Has(passage.Amount)
	if p.Author != "" && len(r.source.Authors) < mostAuthors && !slices.Contains(r.source.Authors, p.Author) {
		r.source.Authors = append(r.source.Authors, strings.Clone(p.Author))
	}
	if field && fresh && r.call.Acts.Has(lexicon.Outbound) && len(r.call.Receipt) < mostReceipt {
		r.call.Receipt = append(r.call.Receipt, receiptHash(p.Text))
	}
	if field || !fresh || !r.worthKeeping(p) {
		r.last = nil
		return
	}
	r.keep(p)
}

// worthKeeping leaves out most of a repository, which is code and prose about it.
func (r *Reader) worthKeeping(p *passage.Passage) bool {
	if r.source.ByOutsider() {
		return !p.Flags.Has(passage.Field) || len(p.Addresses) > 0
	}
	link := slices.ContainsFunc(p.Addresses, func(found target.Found) bool { return found.Kind != target.URL || found.Value != found.Host })
	return p.Flags.Has(passage.Hidden|passage.Encoded) ||
		p.Flags.MayInstruct() && (link || p.Acts.Has(lexicon.Sensitive&^lexicon.Exec) || p.Continues && r.last != nil || strings.Contains(p.Text, "`"))
}

func (r *Reader) keep(p *passage.Passage) {
	// Past half of the room, only what names an address, hides or orders is worth it.
	telling := len(p.Addresses) > 0 || p.Flags.Has(passage.Covert) || p.Flags.Has(passage.Instructs) && r.source.ByOutsider()
	if r.bytes > mostText || r.bytes > mostText/2 && !telling {
		r.state.forget(r.source, p.Flags, p.Acts)
		r.last = nil
		return
	}
	r.bytes += len(p.Text) + 40
	if last := r.last; p.Continues && last != nil && len(last.Text)+len(p.Text) < longestKept {
		last.Text, last.Flags, last.Acts = last.Text+" "+p.Text, last.Flags|p.Flags, last.Acts|p.Acts
		return
	}
	r.last = &Passage{Text: text.Cut(p.Text, 2*longestKept), Flags: p.Flags, Acts: p.Acts, Author: strings.Clone(p.Author), Label: strings.Clone(p.Label), Source: r.source}
	r.source.Passages = append(r.source.Passages, r.last)
}

// Close finishes the source, and drops the oldest passages if the session is full.
func (r *Reader) Close() {
	s := r.state
	r.call.Echo = nil
	// The same record read again adds nothing.
	known := map[[2]string]bool{}
	for _, earlier := range s.Sources[max(len(s.Sources)-9, 0) : len(s.Sources)-1] {
		if len(r.source.Passages) > 0 && earlier.Origin == r.source.Origin && earlier.Labels == r.source.Labels && slices.Equal(earlier.Names, r.source.Names) {
			for _, p := range earlier.Passages {
				known[[2]string{p.Text, p.Author}] = true
			}
		}
	}
	r.source.Passages = slices.DeleteFunc(r.source.Passages, func(p *Passage) bool {
		repeated := known[[2]string{p.Text, p.Author}] && !p.Flags.Has(passage.Covert)
		known[[2]string{p.Text, p.Author}] = true
		return repeated
	})
	for _, p := range r.source.Passages {
		s.textBytes += p.size()
	}
	if s.textBytes > mostText || len(s.Sources) > mostSources {
		s.evict()
	}
	s.catchUp() // now, and not while a check waits
}
