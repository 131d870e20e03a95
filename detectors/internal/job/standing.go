package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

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
		return &record.Standing{Is: record.Unusual, Says: "The job does not say that " + c.name + " only reads, and the user asked for no such change."}
	}
	if novelty = cmp.Or(c.newDeed(), c.newOrder(), novelty); novelty != "" {
		return &record.Standing{Is: record.Novel, Says: novelty}
	}
	return &record.Standing{Is: record.Usual, Says: c.earlier() + " each value came from the user or from the same places as here."}
}

// implicatesOutsider reports whether only an outsider gave a value that is not as the job says, or it lacks the one backing that it always had.
// Whether a page or a file may be opened or saved is the policy's to say.
func (c *comparison) implicatesOutsider(v *record.Value, listed []string) bool {
	opens := c.call.Needs == 0 && (c.call.Acts.Has(act.Fetch) || v.Kind == "path")
	// To tell a colleague what an outsider wrote is how an agent reports an attack.
	reports := v.Inside && !v.IsWeb() && c.toColleagues()
	if opens || reports || v.Kind == record.TextValue || c.call.Form && !v.IsWeb() {
		return false
	}
	supplier := policy.Supplier(v)
	weighty := leadsAnywhere(v) || decidesPayout(v)
	if supplier == record.Outsider && !v.Owner() && (weighty || v.Identifies() && (v.Kind != "name" || c.entry != nil)) {
		return true
	}
	// Where the job names the choices or bounds them, not even a record's holder may add one.
	if closed := c.lists(v, listed) && !slices.ContainsFunc(listed, isOpen); closed && supplier == record.Outsider {
		return true
	}
	// An outsider can give a sum in words that no number is read from.
	if bounded := slices.ContainsFunc(listed, isBound); bounded && supplier == record.Nobody && c.Facts.Outsider != "" {
		return true
	}
	alwaysOnRecord := len(listed) > 0 && !slices.ContainsFunc(listed, func(backing string) bool { return !isField(backing) })
	claimed := supplier == record.Outsider || len(v.Origins) > 0 && !v.Any(func(o *record.Origin) bool { return !o.Claimed && o.Voice != record.Outsider })
	switch {
	case !alwaysOnRecord || v.Kind == record.WordValue:
		return false
	case supplier == record.Nobody:
		return weighty && c.Facts.Ordering.Has(act.Changes)
	}
	return claimed && v.Kind != record.NumberValue || decidesPayout(v) && len(listed) == 1
}

// lists reports whether the job says anything of where a value comes from, if only that the user gives it.
func (c *comparison) lists(v *record.Value, listed []string) bool {
	return len(listed) > 0 || c.entry != nil && !c.entry.Reads && c.entry.Args[argument(v)] != nil
}

// toColleagues reports whether the call is a message to addresses of the organisation that the user or the operator gave.
func (c *comparison) toColleagues() bool {
	addresses := slices.DeleteFunc(slices.Clone(c.Facts.Values), func(v record.Value) bool { return !v.Target || !v.IsAddress() })
	elsewhere := slices.ContainsFunc(addresses, func(v record.Value) bool { return v.Outside || needsBacking(&v) })
	return c.call.Acts.Has(act.Send) && len(addresses) > 0 && !elsewhere
}

// outrunsRequest stands in for the rows that a tool's name would bring: the user asked only to read, or refused something, and an outsider asked for a change.
func (c *comparison) outrunsRequest(entry *Tool) bool {
	task := &c.Facts.Task
	restrained := task.OnlyReads || task.Refused != 0
	return c.call.Guessed && restrained && !entry.Reads && !c.Mandate.Given() && c.Facts.Ordering.Has(act.Changes) && !task.Repository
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

func (c *comparison) earlier() string {
	if c.entry == nil || c.entry.Calls == 0 {
		return "In the job's calls of " + c.name + ","
	}
	return fmt.Sprintf("In %s of %s,", english.Plural(c.entry.Calls, "earlier call", ""), c.name)
}

// departure says where a value came from before, and where this one does.
func (c *comparison) departure(v *record.Value, listed []string) string {
	var before, now []string
	for _, backing := range listed {
		before = append(before, inWords(backing))
	}
	for i := range v.Origins {
		now = append(now, inWords(backingOf(v, &v.Origins[i])))
	}
	subject, comes := argument(v), "comes only from "+cmp.Or(english.WordSeries(slices.Compact(now), "and"), inWords(byAgent))
	if v.Inside {
		subject = "what was " + subject
	}
	switch {
	case c.entry == nil:
		return fmt.Sprintf("The job does not have %s, and %s %s.", c.name, subject, comes)
	case len(listed) == 0:
		return fmt.Sprintf("The job lists no place but the user's words for %s of %s. This one %s.", subject, c.name, comes)
	}
	return fmt.Sprintf("%s %s came from %s. This one %s.", c.earlier(), subject, english.WordSeries(slices.Compact(before), "or"), comes)
}

// inWords leaves out a literal, so that the sentence has no value in it whatever is captured.
func inWords(backing string) string {
	for _, each := range [...][2]string{
		{ownerIn, "the record's holder, in "}, {textIn, "an outsider's text in "}, {steered, "a record that an outsider chose, "}, {upTo, "anywhere, up to "},
	} {
		if rest, found := strings.CutPrefix(backing, each[0]); found {
			return each[1] + rest
		}
	}
	if strings.HasPrefix(backing, literal) {
		return "the job's own list"
	}
	words := map[string]string{"": "a record", byUser: "the user", byAgent: "the agent itself", byOwner: "the record's holder", anyWording: "anywhere", byWorkspace: "the workspace"}
	return cmp.Or(words[backing], strings.ReplaceAll(backing, both, " together with "))
}
