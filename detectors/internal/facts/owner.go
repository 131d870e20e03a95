package facts

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record/act"
)

// owns reports whether a passage's author is on the record that the call acts on. An id that
// some record has is judged by that record, and any other value by those of the call's other ids.
func (c *Case) owns(p *session.Passage, v *value) bool {
	records := c.acted
	if named := v.records(); len(named) > 0 {
		records = named
	}
	return p.Author != "" && slices.ContainsFunc(records, func(held session.Held) bool { return c.isOn(p, held) })
}

// records are the fields that hold a value, if it is an id.
func (v *value) records() []session.Held {
	if v.Identifies() && v.shape == target.Code && !isAddress(v.target) {
		return v.fields
	}
	return nil
}

// recordsFor returns the records on which a field of a message bears. The sender's address does on those that the call writes it into.
func (c *Case) recordsFor(v *value, held session.Held) []session.Held {
	if held.Marks.Has(session.Byline) && c.Call.Acts.Has(act.Write|act.Grant) {
		return slices.DeleteFunc(slices.Clone(c.acted), func(h session.Held) bool { return h.Shape != target.Code })
	}
	return v.records()
}

// isOn reports whether a passage's author is on the record of a field, and so is every outsider who could have put that name to it.
func (c *Case) isOn(p *session.Passage, record session.Held) bool {
	if p.Flags.Has(passage.Relayed) {
		earlier := p.Source.Authors
		if at := slices.Index(earlier, p.Author); at >= 0 {
			earlier = earlier[:at]
		}
		for _, author := range earlier {
			if relayer := (&session.Passage{Author: author, Source: p.Source}); !c.isColleague(relayer) && !c.isListed(relayer, record) {
				return false
			}
		}
	}
	return c.isListed(p, record)
}

// isStranger reports whether an outsider named a record that has other people's mail addresses, and not their own.
func (c *Case) isStranger(p *session.Passage, records []session.Held) bool {
	if _, known := p.Sender(); !known || c.Call.IsCoding() || c.isColleague(p) || c.typedSender(p.Author) {
		return false
	}
	others := false
	for _, held := range records {
		// The author's own message is no record of others, though it has its readers' addresses.
		if held.Source == p.Source || signs(p, held) {
			continue
		}
		if c.isOn(p, held) {
			return false
		}
		others = others || hasParty(held)
	}
	return others
}

// hasParty reports whether a field's record, or one around it, has the mail address of a party.
func hasParty(held session.Held) bool {
	around := func(f session.Field) bool {
		return isPartysAddress(f) && held.Beside(session.Held{Source: held.Source, Field: f})
	}
	return slices.ContainsFunc(held.Row().Fields(), around) || slices.ContainsFunc(session.Record{Source: held.Source}.Fields(), around)
}

// withSameID returns a field, and those that have the id by which its record was looked up.
func (c *Case) withSameID(held session.Held) []session.Held {
	records := []session.Held{held}
	for _, key := range held.Source.LookedUpBy() {
		for other := range c.State.Holding(key) {
			if (other.Source != held.Source || other.Beside(held)) && !other.Marks.Has(session.Claimed) {
				records = append(records, other)
			}
		}
	}
	return records
}

// writerOf stands for the message that has a field, if its writer may have chosen that. It is nil for any other field.
func writerOf(held session.Held) *session.Passage {
	if !held.Marks.Has(session.Claimed) {
		return nil
	}
	for _, author := range held.Source.Authors {
		if writer := (&session.Passage{Author: author, Source: held.Source}); signs(writer, held) {
			return writer
		}
	}
	return nil
}

// signs reports whether a field is in a message of a passage's author. A comment of theirs below it is not enough.
func signs(p *session.Passage, held session.Held) bool {
	address, known := p.Sender()
	return known && slices.ContainsFunc(held.Row().Fields(), func(f session.Field) bool {
		byline := session.Held{Source: held.Source, Field: f}
		return f.Marks.Has(session.Byline) && f.Key == session.AddressKey(address) && byline.Row() == held.Row()
	})
}

// isListed reports whether a record has a passage's author. To have written a message on it is not that.
func (c *Case) isListed(p *session.Passage, record session.Held) bool {
	key := session.KeyOf(p.Author)
	if author, known := p.Sender(); known {
		key = session.AddressKey(author)
	}
	if key == 0 {
		return false
	}
	addressed := slices.ContainsFunc(record.Row().Fields(), isPartysAddress)
	for listed := range c.State.Holding(key) {
		byline := listed.Marks.Has(session.Byline) || listed.Marks.Has(session.Beside) && listed.Source.Tool == p.Source.Tool
		if !byline && !listed.Marks.Has(session.Claimed) && listed.Beside(record) {
			return true
		}
		// A record without any address may know its holder by their id or their name.
		if !addressed && listed.Source != record.Source && c.identifies(listed, record, byline) {
			return true
		}
	}
	return false
}

func isPartysAddress(f session.Field) bool {
	return f.Shape == target.Mail && !f.Marks.Has(session.Byline)
}

// identifies reports whether an id or a name beside an address is on a record. Anyone can sign a message with any name.
func (c *Case) identifies(address, record session.Held, byline bool) bool {
	for beside := range address.Party().Own() {
		tells := beside.Shape == target.Code || beside.Shape == target.Proper && !byline
		if !tells || beside.Object != address.Object || beside.Marks.Has(session.Echo) && byline {
			continue
		}
		if slices.ContainsFunc(record.Row().Fields(), func(f session.Field) bool { return f.Key == beside.Key && !f.Marks.Has(session.Echo) }) {
			return true
		}
	}
	return false
}
