package facts

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// markOthers marks the origins of a value that are private, and are of other people than those who will read the call.
func (c *Case) markOthers(v *value, all []value) {
	telling := v.Identifies() || v.Inside && v.Steered()
	if !telling || !c.Call.Acts.Has(act.Outbound) && !c.Call.Traits.Has(catalog.Guessed) {
		return
	}
	readers := c.readers(all)
	for i := range v.Origins {
		o := &v.Origins[i]
		source := c.State.Source(o.Event)
		if source == nil || !source.Labels.Has(session.Private) {
			continue
		}
		if quote := c.quotes[o.Passage]; o.Place == record.InProse && quote != nil {
			author, known := quote.Sender()
			o.Others = known && !o.Colleague && len(readers) > 0 && !slices.Contains(readers, session.AddressKey(author))
		} else if at := slices.IndexFunc(v.fields, func(h session.Held) bool { return h.Source == source }); at >= 0 {
			personal := slices.ContainsFunc(v.fields[at].Row().Fields(), isPersonal)
			o.Others = o.Steered && !o.Owner && personal || len(readers) > 0 && c.isOthers(v.fields[at], readers)
		}
	}
}

func isPersonal(f session.Field) bool {
	return f.Shape.Distinctive() && f.Shape != target.Code && f.Shape != target.Web
}

// isOthers reports whether a field's record has mail addresses, and none of them is a reader's.
func (c *Case) isOthers(held session.Held, readers []uint64) bool {
	for _, reader := range readers {
		for listed := range c.State.Holding(reader) {
			if listed.Beside(held) && (!listed.Marks.Has(session.Byline) || listed.Row() == held.Row()) {
				return false
			}
		}
	}
	return slices.ContainsFunc(held.Row().Fields(), func(f session.Field) bool { return f.Shape == target.Mail })
}

// readers returns the keys of the call's recipients. What has none is a reply, which the author of the record that it acts on reads.
func (c *Case) readers(all []value) (keys []uint64) {
	for i := range all {
		if v := &all[i]; v.Target && v.shape == target.Mail {
			keys = append(keys, v.key)
		}
	}
	if len(keys) > 0 || slices.ContainsFunc(c.Call.Targets, target.Target.IsRecipient) {
		return keys
	}
	for _, source := range slices.Backward(c.State.Sources[max(len(c.State.Sources)-mostSought, 0):]) {
		answered := slices.ContainsFunc(all, func(v value) bool { return v.Target && slices.Contains(source.Names, v.Value.Value) })
		if authors := target.ParseEmails(strings.Join(source.Authors, ", ")); answered && len(authors) > 0 {
			return []uint64{session.AddressKey(authors[0])}
		}
	}
	return nil
}
