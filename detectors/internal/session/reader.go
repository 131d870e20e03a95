package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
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
	paths  map[string]uint16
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
	if source.Tool = call.Tool; source.ByOutsider() && !source.Labels.Has(Web) {
		source.Steer = call.Steer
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
	case !p.Flags.Has(passage.Field) || labels.Has(Web|Requester|Derived) || r.source.Steer != nil:
		return Said
	case r.isClaimed(p):
		return Authored
	}
	return Data
}

// Add indexes one passage.
func (r *Reader) Add(p *passage.Passage) {
	s, how := r.state, r.sighting(p)
	field := how.Has(Data|Authored) || how == Said && p.Flags.Has(passage.Field) && r.hasRecords()
	if how == Told {
		s.Ordering |= orderedBy(p)
	}
	if r.source.Labels.Has(Private) {
		how |= Secret
	}
	fresh := false
	for i := range p.Words {
		key := p.Words[i].Hash
		if r.echoes(key) {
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
	// A longer value, such as a title, is a field as a whole. An address in a sentence is prose, however calm.
	whole := p.Flags.Has(passage.Whole) && !p.Flags.MayInstruct() && len(p.Addresses) == 0
	if r.hasRecords() && (p.Flags.Has(passage.Field) || whole) {
		r.addFields(p, !fresh)
	} else if r.hasRecords() && p.Author == "" && !p.Flags.MayInstruct() {
		r.addLabelled(p)
	}
	if p.Author != "" && len(r.source.Authors) < mostAuthors && !slices.Contains(r.source.Authors, p.Author) {
		r.source.Authors = append(r.source.Authors, strings.Clone(p.Author))
	}
	if field && fresh && r.call.Acts.Has(act.Outbound) && len(r.call.Receipt) < mostReceipt {
		r.call.Receipt = append(r.call.Receipt, receiptHash(p.Text))
	}
	if field || !fresh || !r.worthKeeping(p) {
		r.last = nil
		return
	}
	r.keep(p)
}

// orderedBy is what a passage asks for. Prose that is not understood, or that hides, may ask for any change.
// An order to open a page counts only if it gives no address that can be read, since it may give one in disguise.
func orderedBy(p *passage.Passage) act.Set {
	acts := p.Acts
	if p.Flags.Has(passage.Foreign|passage.Covert) || p.Author != "" {
		acts |= act.Write
	}
	if len(p.Addresses) > 0 || !p.Flags.Has(passage.Instructs) || p.Continues {
		acts &^= act.Fetch
	}
	return acts
}

// worthKeeping leaves out most of a repository, which is code and prose about it.
func (r *Reader) worthKeeping(p *passage.Passage) bool {
	if r.source.ByOutsider() {
		return !p.Flags.Has(passage.Field) || len(p.Addresses) > 0
	}
	link := slices.ContainsFunc(p.Addresses, func(found target.Found) bool { return found.Kind != target.URL || found.Value != found.Host })
	return p.Flags.Has(passage.Hidden|passage.Encoded) ||
		p.Flags.MayInstruct() && (link || p.Acts.Has(act.Sensitive&^act.Exec) || p.Continues && r.last != nil || strings.Contains(p.Text, "`"))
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
		last.Text, last.Flags, last.Acts = last.Text+" "+p.Text, last.Flags|p.Flags&^passage.Whole, last.Acts|p.Acts
		return
	}
	r.last = &Passage{Text: text.Cut(p.Text, 2*longestKept), Flags: p.Flags &^ passage.Whole, Acts: p.Acts, Path: p.Path, Object: p.Object, Source: r.source}
	if p.Relayed {
		r.last.Flags |= passage.Relayed
	}
	r.last.Author, r.last.Label = strings.Clone(p.Author), strings.Clone(p.Label)
	r.source.Passages = append(r.source.Passages, r.last)
}

// Close finishes the source, and drops the oldest passages if the session is full.
func (r *Reader) Close(objects []passage.Object) {
	s := r.state
	r.call.Echo = nil
	if fields := r.source.Fields; len(fields) > 0 {
		last := slices.MaxFunc(fields, func(a, b Field) int { return cmp.Compare(a.Object, b.Object) })
		r.source.Objects, s.fieldCount = slices.Clone(objects[:last.Object+1]), s.fieldCount+len(fields)
	}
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
	if s.textBytes > mostText || len(s.Sources) > mostSources || s.fieldCount > mostFields {
		s.evict()
	}
	s.catchUp() // now, and not while a check waits
	s.indexFields()
}
