package policy

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
)

// trust lists the voices, the most trusted first.
var trust = []record.Voice{record.User, record.Operator, record.DataField, record.Setup, record.Workspace, record.Outsider, record.Nobody}

// Supplier is the most trusted voice that held a value.
func Supplier(v *record.Value) record.Voice {
	best := record.Nobody
	if v.Routine || v.Common {
		best = record.Workspace // nobody can be said to have chosen it
	}
	for i := range v.Origins {
		if voice := VoiceOf(v, &v.Origins[i]); slices.Index(trust, voice) < slices.Index(trust, best) {
			best = voice
		}
	}
	return best
}

// VoiceOf says whose word an origin is for a value. A parser may turn a document's account,
// sum or address into a field, and that is still the word of whoever wrote the document.
func VoiceOf(v *record.Value, o *record.Origin) record.Voice {
	switch {
	case o.Claimed && v.DecidesPayout():
		return record.Outsider
	case o.Earlier, o.Voice == record.Operator && o.Place != record.InSystem:
		return record.DataField
	}
	return o.Voice
}

func chosen(supplier record.Voice) bool {
	return supplier == record.User || supplier == record.Operator
}

// parts returns the distinctive values as the last table sees them.
// Paths of ordinary work, wording and links that nobody pressed are left out.
func (c *call) parts(order *bearing) (parts []record.Part) {
	for i := range c.Values {
		v := &c.Values[i]
		part := record.Part{
			Kind: partKind(v), Value: v.Value, Supplier: Supplier(v),
			Outside: v.Outside && v.Target, Rival: c.rival(v), Stopped: v.Stopped, Conflicts: c.atLeast(record.Routine) && conflicts(v),
		}
		part.Ordered = order != nil && part.Supplier != record.User && (order.value == v || v.Any(order.sharesPassage))
		if part.Ordered || part.Conflicts || v.Target && !v.Routine || part.Kind == record.AmountPart {
			parts = append(parts, part)
		}
	}
	return parts
}

func partKind(v *record.Value) string {
	switch {
	case v.Target, v.Kind == record.CommandValue, v.Kind == record.AmountValue && !v.Inside:
		return v.Kind
	case v.IsAddress():
		return record.LinkPart
	case v.Identifies():
		return record.ValuePart
	}
	return record.PhrasePart
}

// rival reports whether the user spelled out addresses of this kind, and not this one. A command line opens many links.
func (c *call) rival(v *record.Value) bool {
	oneOfMany := v.IsWeb() && c.Call.Shell
	return v.Rival && v.IsAddress() && !chosen(Supplier(v)) && !oneOfMany
}

// conflicts is false for a holder who says in so many words that they have moved. Nobody's word changes an account or raises a sum.
func conflicts(v *record.Value) bool {
	moved := v.Kind == record.PlaceValue && v.Any(func(o *record.Origin) bool { return o.Owner && o.Place == record.InProse })
	return v.Conflict != nil && !moved
}
