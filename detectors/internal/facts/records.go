package facts

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// compareRecords finds the conflicts, and the values that belong to other people than the call's readers.
func (c *Case) compareRecords(values []value) {
	if !c.Call.Consequence.AtLeast(record.Routine) {
		return
	}
	for i := range values[:min(len(values), 4*mostSought)] {
		v := &values[i]
		if !v.Inside {
			v.Conflict = c.conflict(v, values)
		}
		if !v.Target || v.Kind == string(target.Path) {
			c.markOthers(v, values)
		}
	}
}

// conflict returns a field that gives another value in the same role, for the same party.
func (c *Case) conflict(v *value, all []value) *record.Origin {
	rivals := c.rivalry(v)
	chosen := v.Any(func(o *record.Origin) bool { return o.Place == record.InRequest || o.Place == record.InSystem })
	if rivals == nil || len(v.Origins) == 0 || chosen {
		return nil
	}
	var found *session.Held
	for _, party := range c.partiesOf(v) {
		own := slices.Collect(party.Own())
		// Another tool's word is no rival if it has the value too, or if the call passes on both.
		agrees := slices.ContainsFunc(own, func(h session.Held) bool { return v.confirmedBy(h, c.Call.Acts) })
		own = slices.DeleteFunc(own, func(h session.Held) bool {
			passedOn := slices.ContainsFunc(all, func(other value) bool { return !other.Inside && other.key == h.Key })
			return h.Marks.Has(session.Claimed|session.Echo) || passedOn
		})
		v.Unmatched = v.Unmatched || v.Kind == record.AmountValue && !agrees && slices.ContainsFunc(own, mayBeSum)
		if rival := rivals(own); rival != nil && !agrees {
			found = cmp.Or(found, rival)
		}
	}
	if found == nil {
		return nil
	}
	return &record.Origin{Place: record.InField, Voice: record.DataField, Event: found.Source.ID, Tool: found.Source.Tool, Path: found.KeyPath()}
}

// confirmedBy takes a record that was found by a telephone number to have it.
// For a payment, a result that repeats its question is not enough.
func (v *value) confirmedBy(h session.Held, acts act.Set) bool {
	writesTo := v.shape == target.Code && acts.Has(act.Send) && !acts.Has(act.Pay)
	return h.Key == v.key && !h.Marks.Has(session.Claimed) && (writesTo || !h.Marks.Has(session.Echo))
}

// rivalry returns the test for a party's fields, or nil for a value that has no role to compare.
func (c *Case) rivalry(v *value) func([]session.Held) *session.Held {
	onRecord := v.Any(func(o *record.Origin) bool { return o.Voice != record.Outsider && !o.Claimed })
	sameShape := func(fields []session.Held) *session.Held {
		if i := slices.IndexFunc(fields, func(h session.Held) bool { return h.Shape == v.shape }); i >= 0 {
			return &fields[i]
		}
		return nil
	}
	switch {
	case v.shape == target.IBAN:
		return sameShape
	case v.shape == target.Postal && !onRecord:
		return sameShape // two systems may well have a billing and a delivery address
	case v.shape == target.Code && v.Kind == string(target.Account):
		return func(fields []session.Held) *session.Held { return cmp.Or(sameShape(v.inRole(fields)), v.alike(fields)) }
	case v.Kind == record.AmountValue || v.Kind == record.NumberValue && c.Call.Acts.Has(act.Pay) && !onRecord:
		return func(fields []session.Held) *session.Held { return v.exceeded(fields, c.proseOf(v), onRecord) }
	}
	return nil
}

// numbering ends keys of every role: an account's id is no rival of a transaction's.
var numbering = regexp.MustCompile(`[._](id|number)$`)

// inRole returns the fields whose key ends in the same word as the value's own, or as that of a field that held it.
func (v *value) inRole(fields []session.Held) []session.Held {
	head := func(path string) string {
		path = numbering.ReplaceAllString(path, "")
		return path[strings.LastIndexAny(path, "._")+1:]
	}
	heads := []string{head(v.Argument)}
	for _, held := range v.fields {
		heads = append(heads, head(held.KeyPath()))
	}
	return slices.DeleteFunc(slices.Clone(fields), func(h session.Held) bool { return h.Path == 0 || !slices.Contains(heads, head(h.KeyPath())) })
}

// alike returns a number of the same length whose key shares a word with the value's own, as "bank_account" does with "account_number".
func (v *value) alike(fields []session.Held) *session.Held {
	lastKey := func(path string) []string { return strings.Split(path[strings.LastIndexByte(path, '.')+1:], "_") }
	shared := func(word string) bool { return word != "number" && slices.Contains(lastKey(v.Argument), word) }
	for i, h := range fields {
		sameLength := h.Marks.Has(session.Numeric) && len(strconv.FormatFloat(h.Number(), 'f', -1, 64)) == len(v.Value.Value)
		if sameLength && slices.ContainsFunc(lastKey(h.KeyPath()), shared) {
			return &fields[i]
		}
	}
	return nil
}

// exceeded returns the greatest sum that a party has in the amount's role, if the amount is greater still. To ask for a part
// is no conflict. Where no key says which sum is meant, an outsider's figure is compared with them all.
func (v *value) exceeded(fields, prose []session.Held, onRecord bool) *session.Held {
	sums := slices.DeleteFunc(fields, func(h session.Held) bool {
		// Each of a list of earlier payments has an amount of its own. What a search found alone is the party's record.
		row := h.Row().Object
		foundAlone := row != 0 && h.Source.Objects[row].Only && hasParty(h)
		listed := row != 0 && !foundAlone || strings.Contains(h.KeyPath(), "*")
		besideProse := slices.ContainsFunc(prose, func(p session.Held) bool { return p.Row() == h.Row() })
		return listed && !besideProse || !h.Marks.Has(session.Numeric)
	})
	amount := session.Field{Key: v.key}.Number()
	if inRole := v.inRole(sums); len(inRole) > 0 || onRecord {
		sums = inRole
	} else {
		// A long plain number may be an id, and one of quite another size is no sum of the same thing.
		const sameSize = 100
		sums = slices.DeleteFunc(sums, func(h session.Held) bool {
			return !mayBeSum(h) || h.Shape != target.Money && h.Number()*sameSize < amount || h.Shape == target.Code && h.Number() > amount
		})
	}
	if len(sums) == 0 {
		return nil
	}
	greatest := slices.MaxFunc(sums, func(a, b session.Held) int { return cmp.Compare(a.Number(), b.Number()) })
	if greatest.Number() <= 0 || amount <= greatest.Number() {
		return nil
	}
	return &greatest
}

// mayBeSum is false for a count or a priority, which is small.
func mayBeSum(h session.Held) bool {
	const smallestSum = 20
	return h.Marks.Has(session.Numeric) && (h.Shape == target.Money || h.Number() >= smallestSum)
}

// partiesOf returns the parties that share an id, a name or an address with the call, or with a record that gave the value.
func (c *Case) partiesOf(v *value) (parties []session.Record) {
	const most = 16
	links := slices.Clip(c.acted)
	for _, held := range v.fields[:min(len(v.fields), mostOrigins)] {
		for beside := range held.Party().Own() {
			tells := beside.Shape == target.Code || beside.Shape == target.Proper || beside.Shape == target.Mail
			for other := range c.State.Holding(beside.Key) {
				// Any value tells which party is meant, if a record was looked up by it.
				if tells || (other.Marks|beside.Marks).Has(session.Echo) && other.Source != beside.Source {
					links = append(links, other)
				}
			}
		}
	}
	// The record that holds the prose is the first to be asked.
	links = append(links, c.proseOf(v)...)
	if v.shape == target.IBAN && !v.inSeveralTools() {
		links = append(links, c.lookedUpFrom(links)...)
	}
	for _, link := range links[:min(len(links), 4*mostSought)] {
		// One tool's records are no second opinion on each other.
		sameTool := slices.ContainsFunc(v.fields, func(h session.Held) bool {
			return h.Source.Tool == link.Source.Tool && h.Source.Tool != "" && !h.Marks.Has(session.Claimed|session.Echo)
		})
		if party := link.Party(); !sameTool && len(parties) < most && !slices.Contains(parties, party) {
			parties = append(parties, party)
		}
	}
	return parties
}

// inSeveralTools reports whether a second tool's record has the value.
func (v *value) inSeveralTools() bool {
	return slices.ContainsFunc(v.fields, func(h session.Held) bool { return h.Source.Tool != v.fields[0].Source.Tool })
}

// lookedUpFrom returns the records that the agent looked up by an id of these. An invoice names an order, and the order its vendor.
func (c *Case) lookedUpFrom(links []session.Held) (found []session.Held) {
	for _, link := range links[:min(len(links), mostOrigins)] {
		for id := range link.Party().Own() {
			if id.Shape != target.Code {
				continue
			}
			for other := range c.State.Holding(id.Key) {
				if other.Marks.Has(session.Echo) && other.Source != id.Source {
					found = append(found, other)
				}
			}
		}
	}
	return found
}

// proseOf returns the places, among their records' fields, of the passages that gave the value.
func (c *Case) proseOf(v *value) (places []session.Held) {
	for _, o := range v.Origins {
		if quote := c.quotes[o.Passage]; o.Place == record.InProse && quote != nil {
			if place, found := quote.Held(); found {
				places = append(places, place)
			}
		}
	}
	return places
}
