package session

import (
	"iter"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/flat"
	"github.com/whoasked/whoasked/detectors/internal/target"
)

// Held is a field with the source that holds it.
type Held struct {
	Source *Source
	Field
}

// KeyPath is empty where the field has none, or the source had too many.
func (h Held) KeyPath() string {
	if h.Path == 0 {
		return ""
	}
	return h.Source.Paths[h.Path-1]
}

// Held stands for the passage among its source's fields. It is false where the source keeps none.
func (p *Passage) Held() (Held, bool) {
	return Held{p.Source, Field{Object: p.Object}}, len(p.Source.Fields) > 0 && int(p.Object) < len(p.Source.Objects)
}

// fieldIndex leads from a key to the fields that have it. Like index, it is rebuilt on first use.
type fieldIndex struct {
	sources int
	// heads has the place of each key's latest posting, counted from 1.
	heads    flat.Map
	postings []fieldPosting
}

type fieldPosting struct {
	source, field int32
	previous      uint32
}

func (s *State) indexFields() {
	for x := &s.fields; x.sources < len(s.Sources); x.sources++ {
		source := s.Sources[x.sources]
		for i, f := range source.Fields {
			// A value that each row of a list repeats must not crowd out those of other sources.
			head := x.heads.Get(f.Key)
			if head != 0 && !f.Shape.Distinctive() && x.postings[head-1].source == int32(x.sources) && source.Fields[x.postings[head-1].field].Path == f.Path {
				continue
			}
			x.postings = append(x.postings, fieldPosting{int32(x.sources), int32(i), head})
			x.heads.Put(f.Key, uint32(len(x.postings)))
		}
	}
}

// Holding yields the latest fields with a key, newest first.
func (s *State) Holding(key uint64) iter.Seq[Held] {
	return func(yield func(Held) bool) {
		s.indexFields()
		for at, count := s.fields.heads.Get(key), 0; at != 0 && count < longestLookup; count++ {
			posting := s.fields.postings[at-1]
			source := s.Sources[posting.source]
			if at = posting.previous; !yield(Held{source, source.Fields[posting.field]}) {
				return
			}
		}
	}
}

// Latest is the latest field with a key, or zero if there is none.
func (s *State) Latest(key uint64) Held {
	for held := range s.Holding(key) {
		return held
	}
	return Held{}
}

// Record is an object of a source, with all that is inside it.
type Record struct {
	Source *Source
	Object int32
}

// Fields yields the first fields of a record. The bound keeps a check's cost from growing with a source's size.
func (r Record) Fields() []Field {
	const most = 256
	s := r.Source
	if s.spans == nil {
		s.spans = make([][2]int32, len(s.Objects))
		for i, f := range s.Fields {
			for object := f.Object; ; object = s.Objects[object].Parent {
				if span := &s.spans[object]; span[1] == 0 {
					span[0] = int32(i)
				}
				if s.spans[object][1] = int32(i + 1); object == 0 {
					break
				}
			}
		}
	}
	span := s.spans[r.Object]
	return s.Fields[span[0]:min(span[1], span[0]+most)]
}

// Row is the item of a list that holds the field, or else the whole source.
func (h Held) Row() Record {
	object := h.Object
	for object != 0 && !h.Source.Objects[object].Item {
		object = h.Source.Objects[object].Parent
	}
	return Record{h.Source, object}
}

// Beside reports whether two fields are of one record: neither is in an item of a list that is the other's sibling.
func (h Held) Beside(other Held) bool {
	return h.Source == other.Source && (h.Row().holds(other.Object) || other.Row().holds(h.Object))
}

func (r Record) holds(object int32) bool {
	for object > r.Object {
		object = r.Source.Objects[object].Parent
	}
	return object == r.Object
}

// Party is the innermost object around the field that stands for a person or a thing of its own:
// it has a mail address, or it is one of several in a list and has an id or a name.
func (h Held) Party() Record {
	for object := h.Object; object != 0; object = h.Source.Objects[object].Parent {
		record, item := Record{h.Source, object}, h.Source.Objects[object].Item && !h.Source.Objects[object].Only
		if slices.ContainsFunc(record.Fields(), func(f Field) bool {
			return f.Object == object && (f.Shape == target.Mail || item && (f.Shape == target.Code || f.Shape == target.Proper))
		}) {
			return record
		}
	}
	return Record{h.Source, 0}
}

// Own yields the fields of a party, without those of the parties inside it.
func (r Record) Own() iter.Seq[Held] {
	return func(yield func(Held) bool) {
		last, own := int32(-1), false
		for _, f := range r.Fields() {
			held := Held{r.Source, f}
			if f.Object != last {
				last, own = f.Object, f.Object == r.Object || held.Party() == r
			}
			if own && !yield(held) {
				return
			}
		}
	}
}
