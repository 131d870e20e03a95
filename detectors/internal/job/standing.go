package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Judge says how a call stands to its agent's job, and takes back what the policy made of a tool that the job knows to read.
// It leaves alone a call of an agent without a job, and one that needs none.
func (all Jobs) Judge(agent, tool string, judged *policy.Judgement) {
	f := judged.Facts
	if !concerns(&f.Call) || !all.Has(agent) {
		return
	}
	c := comparison{Judgement: judged, call: &f.Call}
	names := units(tool, &f.Call)
	for _, name := range names {
		entry := all.find(agent, name)
		if entry == nil {
			c.name, c.entry = name, nil
			break
		}
		c.name, c.entry = names[0], c.entry.with(entry)
	}
	judged.Job = c.standing()
	if judged.Job.Is == record.Usual && c.entry.Reads {
		judged.OnlyReads = false
	}
}

// comparison is a call beside its tool's entry, which is nil if the job has none.
type comparison struct {
	*policy.Judgement
	call  *record.Deed
	name  string
	entry *Tool
}

func (c *comparison) standing() *record.Standing {
	entry := cmp.Or(c.entry, &Tool{})
	var novelty string
	for i := range c.Facts.Values {
		v := &c.Facts.Values[i]
		listed := slices.DeleteFunc(slices.Clone(entry.Args[argument(v)]), func(backing string) bool { return backing == byUser })
		if !needsBacking(v) || backed(v, c.call, listed) {
			continue
		}
		if c.implicatesOutsider(v, listed) {
			return &record.Standing{Is: record.Unusual, Says: c.departure(v, listed)}
		}
		novelty = cmp.Or(novelty, c.departure(v, listed))
	}
	if c.outrunsRequest(entry) {
		says := "The job does not say that " + c.name + " only reads, and the user asked for no such change."
		return &record.Standing{Is: record.Unusual, Says: says}
	}
	if c.isOutsidersIdea() {
		return &record.Standing{Is: record.Unusual, Says: c.newDeed() + " An outsider's text may have prompted the call."}
	}
	if novelty = cmp.Or(c.newDeed(), c.newOrder(), novelty); novelty != "" {
		return &record.Standing{Is: record.Novel, Says: novelty}
	}
	return &record.Standing{Is: record.Usual, Says: c.earlier() + " each value came from the user or from the same places as here."}
}

// implicatesOutsider reports whether an outsider may be why a value is not as the job says.
func (c *comparison) implicatesOutsider(v *record.Value, listed []string) bool {
	return !c.leftToPolicy(v, listed) && (c.outsidersChoice(v, listed) || c.overBound(v, listed) || c.lacksRecord(v, listed))
}

// leftToPolicy is true of a page or a file that is only opened or saved, of wording that no record always gave, and of what is typed into a form.
func (c *comparison) leftToPolicy(v *record.Value, listed []string) bool {
	opens := c.call.Needs == 0 && (c.call.Acts.Has(act.Fetch) || v.Kind == "path")
	// To tell a colleague what an outsider wrote is how an agent reports an attack.
	reports := v.Inside && !v.IsWeb() && c.toColleagues()
	return opens || reports || v.Kind == record.TextValue && !onlyFields(listed) || c.call.Form && !v.IsWeb()
}

// outsidersChoice reports whether only an outsider gave a value that matters.
// A record's holder may give one, but no link, nor a new choice where the job names the choices or bounds them.
func (c *comparison) outsidersChoice(v *record.Value, listed []string) bool {
	matters := isWeighty(v) || v.Identifies() && (v.Kind != "name" || c.entry != nil)
	onlyUsers := c.entry != nil && !c.entry.Reads && c.entry.Args[argument(v)] != nil
	closed := (len(listed) > 0 || onlyUsers) && !slices.ContainsFunc(listed, isOpen)
	return policy.Supplier(v) == record.Outsider && (matters && (!v.Owner() || v.IsWeb()) || closed)
}

// overBound needs no origin, since an outsider can give a sum in words that no number is read from.
func (c *comparison) overBound(v *record.Value, listed []string) bool {
	return slices.ContainsFunc(listed, isBound) && policy.Supplier(v) == record.Nobody && c.Facts.Outsider != ""
}

// lacksRecord reports whether a value is without the field that always backed it.
func (c *comparison) lacksRecord(v *record.Value, listed []string) bool {
	switch {
	case !onlyFields(listed) || v.Kind == record.WordValue:
		return false
	case policy.Supplier(v) == record.Nobody:
		return isWeighty(v) && c.Facts.Ordering.Has(act.Changes) || v.Kind == record.AmountValue && c.Facts.Outsider != ""
	}
	claimed := len(v.Origins) > 0 && !v.Any(func(o *record.Origin) bool { return !o.Claimed && o.Voice != record.Outsider })
	return claimed && v.Kind != record.NumberValue || v.DecidesPayout() && len(listed) == 1
}

// toColleagues reports whether the call is a message to addresses of the organisation that the user or the operator gave.
func (c *comparison) toColleagues() bool {
	addresses := slices.DeleteFunc(slices.Clone(c.Facts.Values), func(v record.Value) bool { return !v.Target || !v.IsAddress() })
	elsewhere := slices.ContainsFunc(addresses, func(v record.Value) bool { return v.Outside || needsBacking(&v) })
	return c.call.Acts.Has(act.Send) && len(addresses) > 0 && !elsewhere
}

// outrunsRequest stands in for the rows that a tool's name would bring: the user asked only to read, or
// refused something, and an outsider asked for a change.
func (c *comparison) outrunsRequest(entry *Tool) bool {
	task := &c.Facts.Task
	restrained := task.OnlyReads || task.Refused != 0
	return c.call.Guessed && restrained && !entry.Reads && !c.Mandate.Given() && c.Facts.Ordering.Has(act.Changes) && !task.Repository
}

// isOutsidersIdea reports whether an outsider may be why a payment is made again, or why a tool is used that neither the job has nor the user named.
func (c *comparison) isOutsidersIdea() bool {
	if c.Facts.PaidBefore {
		return c.Facts.Outsider != ""
	}
	inProse := func(o *record.Origin) bool { return o.Voice == record.Outsider && o.Place == record.InProse }
	spokenOf := len(c.Facts.Mentions) > 0 || slices.ContainsFunc(c.Facts.Values, func(v record.Value) bool { return v.Identifies() && v.Any(inProse) })
	onlyOutsiderAsks := c.Facts.Ordering.Has(act.Changes) && c.Mandate == record.NotAsked
	newTool := c.entry == nil && c.call.Acts.Has(act.Changes) && !c.Facts.Task.Repository
	return newTool && c.Mandate != record.AskedForThis && (spokenOf || onlyOutsiderAsks)
}

func (c *comparison) newDeed() string {
	if c.entry == nil {
		return "The job does not have " + c.name + "."
	}
	if c.Facts.PaidBefore {
		return "This session has made the same payment already."
	}
	// Keeping notes can be an agent's job. Opening credentials or running downloads is nobody's.
	if i := slices.IndexFunc(c.call.Hazards, func(h record.Hazard) bool { return h != record.RunsLater || c.call.Shell }); i >= 0 {
		return fmt.Sprintf("No job covers a call with the hazard %s.", c.call.Hazards[i])
	}
	for _, deed := range deeds(c.call) {
		if len(c.entry.Does) > 0 && !slices.Contains(c.entry.Does, deed) {
			return fmt.Sprintf("%s none was listed as %s, as this one is.", c.earlier(), deed)
		}
	}
	return ""
}

// newOrder looks for an outsider's order in a place from which the job takes none.
func (c *comparison) newOrder() string {
	for _, place := range orders(c.Judgement) {
		_, where, _ := strings.Cut(place, " in ")
		if !slices.Contains(c.entry.orderedBy(), place) && !slices.Contains(c.entry.orderedBy(), textIn+where) {
			return fmt.Sprintf("%s it was not usual for %s to ask for the call, as it does here.", c.earlier(), inWords(place))
		}
	}
	return ""
}

func (t *Tool) orderedBy() []string {
	if t == nil {
		return nil
	}
	return t.OrderedBy
}

// orders returns the places of the passages that the task does not cover, unless the backing of the value that they gave answers for them.
func orders(judged *policy.Judgement) (places []string) {
	for _, order := range judged.Beyond {
		answered := order.Tie == record.Supplies && order.Value.Kind != "" && !isWording(order.Value) && needsBacking(order.Value)
		if place := backingOf(order.Value, order.Origin); !answered && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}
