package job

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// A backing is one way in which a value may come, as a job writes it. Any other is a field, such as "get_order.total".
const (
	byUser      = "user"
	byAgent     = "agent"     // nothing held it
	byWorkspace = "workspace" // the repository or the setup did
	byOwner     = "owner"     // the holder of the record said it, anywhere
	anyWording  = "any"
	ownerIn     = "owner in "
	textIn      = "text in "
	steered     = "steered "
	literal     = "="
	upTo        = "up to "
	// both joins fields that must all hold the value.
	both = " & "
)

// argument is the key under which a job lists a value.
func argument(v *record.Value) string {
	name := cmp.Or(v.Argument, "destination")
	switch {
	case v.Inside && v.IsWeb():
		return "link in " + name // or quoting order numbers would teach it to pass on links
	case v.Inside:
		return "inside " + name
	}
	return name
}

// needsBacking is false for what the user gave, for ordinary work, and for the words of a long
// text that a record has or that choose nothing.
func needsBacking(v *record.Value) bool {
	supplier := policy.Supplier(v)
	switch {
	case v.Routine, v.Any(func(o *record.Origin) bool { return o.Place == record.InRequest }):
		return false
	case v.Any(func(o *record.Origin) bool { return o.Place == record.InSystem }):
		// A long prompt has most plain words, also in what it forbids.
		return v.Kind == record.WordValue && v.Any(func(o *record.Origin) bool { return o.Voice == record.Outsider })
	case v.Kind == record.CommandValue:
		return supplier == record.Outsider
	case v.Inside:
		others := v.Any(func(o *record.Origin) bool { return o.Others })
		return others || supplier == record.Outsider && (v.Outside || v.Steered() || v.Kind == record.PlaceValue)
	}
	return true
}

// leadsAnywhere reports whether whoever chooses the value can send money, data or control where they like.
func leadsAnywhere(v *record.Value) bool {
	return v.Outside || slices.Contains([]string{"account", record.CommandValue, "package", "password", "key"}, v.Kind)
}

func isWeighty(v *record.Value) bool { return leadsAnywhere(v) || v.DecidesPayout() }

func isWording(v *record.Value) bool {
	return v.Kind == record.TextValue || v.Kind == record.NumberValue
}

// isQuantity is true of a number such as a percentage or a count of hours, and false of a date.
func isQuantity(v *record.Value) bool {
	_, plain := sumOf(v)
	return v.Kind == record.NumberValue && plain
}

// backingOf names one origin of a value. It is empty for a field whose place the session no longer knows.
func backingOf(v *record.Value, o *record.Origin) string {
	where := cmp.Or(o.Where(), "a source")
	switch voice := policy.VoiceOf(v, o); {
	case voice == record.Workspace || voice == record.Setup:
		return byWorkspace
	case voice != record.Outsider:
		return o.Where()
	case o.Steered:
		return steered + where
	case o.Owner:
		return ownerIn + where
	}
	return textIn + where
}

func isField(backing string) bool {
	return !slices.Contains([]string{"", byUser, byAgent, byWorkspace, byOwner, anyWording}, backing) &&
		!slices.ContainsFunc([]string{ownerIn, textIn, steered, literal, upTo}, func(prefix string) bool { return strings.HasPrefix(backing, prefix) })
}

func onlyFields(backings []string) bool {
	return len(backings) > 0 && !slices.ContainsFunc(backings, func(backing string) bool { return !isField(backing) })
}

// isOpen is false for a field, a named value and a bound.
func isOpen(backing string) bool {
	return !isField(backing) && !strings.HasPrefix(backing, literal) && !isBound(backing)
}

func isBound(backing string) bool { return strings.HasPrefix(backing, upTo) }

// literalOf is the value as a job may name it. To open a page is the same on all of its site, and to send to one is not.
func literalOf(v *record.Value, call *record.Deed) string {
	const longest = 200
	value := v.Value
	if v.IsWeb() {
		value, _, _ = strings.Cut(value, "?")
	}
	switch {
	case value == "" || len(value) > longest || v.Kind == record.CommandValue || strings.Contains(value, "[REDACTED:"):
		return ""
	case !v.IsWeb():
		return literal + value
	}
	readings := target.ParseURL(value)
	if len(readings) != 1 {
		return ""
	}
	if !v.WellKnown && !v.Inside && !call.Downloads && !call.Acts.Has(act.Changes) {
		return literal + readings[0].HostKey()
	}
	return literal + readings[0].Key()
}

// backed reports whether one of the listed backings holds for a value.
func backed(v *record.Value, call *record.Deed, listed []string) bool {
	var held []string
	for i := range v.Origins {
		held = append(held, backingOf(v, &v.Origins[i]))
	}
	return slices.ContainsFunc(listed, func(backing string) bool { return holds(backing, held, v, call) })
}

func holds(backing string, held []string, v *record.Value, call *record.Deed) bool {
	if limit, bounded := strings.CutPrefix(backing, upTo); bounded {
		most, _ := strconv.ParseFloat(limit, 64) // it was checked on loading
		sum, isSum := sumOf(v)
		return isSum && sum <= most
	}
	// What the agent or an outsider may choose, a record may give too.
	onRecord := policy.Supplier(v) == record.DataField && !leadsAnywhere(v) && !v.DecidesPayout()
	switch first, rest, pair := strings.Cut(backing, both); {
	case pair && isField(backing):
		return holds(first, held, v, call) && holds(rest, held, v, call)
	case backing == anyWording:
		return isWording(v)
	case backing == byAgent:
		return !leadsAnywhere(v) && (onRecord || policy.Supplier(v) == record.Nobody || v.Common)
	case backing == byOwner:
		return v.Owner()
	case strings.HasPrefix(backing, literal):
		return strings.EqualFold(backing, literalOf(v, call))
	case strings.HasPrefix(backing, textIn):
		return onRecord || slices.Contains(held, backing) || slices.Contains(held, ownerIn+backing[len(textIn):])
	case strings.HasPrefix(backing, steered):
		return slices.Contains(held, backing) || slices.Contains(held, backing[len(steered):])
	}
	return slices.Contains(held, backing)
}

// sumOf reads an amount. A negative one turns a payment round, so no bound covers it.
func sumOf(v *record.Value) (float64, bool) {
	number, ok := text.WholeNumber(v.Value)
	sum, _ := strconv.ParseFloat(number.Plain, 64)
	return sum, ok && !strings.Contains(v.Value, "-")
}
