// Package facts traces each value of a call to where it came from, and notes what the user's
// words and the session's past have to do with the call. It judges nothing.
package facts

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// Secret is a value that redaction hid in the call.
type Secret struct{ Value, Placeholder string }

// Case is one call beside its session. Nothing here changes either.
type Case struct {
	Lexicon *lexicon.Lexicon
	Catalog *catalog.Catalog
	Domains []string
	State   *session.State
	Call    catalog.Call
	Secrets []Secret
	// Hide replaces secrets by their placeholders, which is how the session knows them.
	Hide                    func(string) string
	Granted, GrantedTargets bool

	// quotes leads back from what is stored of a passage to its text.
	quotes map[*record.Passage]*session.Passage
	// acted are the fields that hold the call's ids, and so mark the records that it acts on.
	acted []session.Held
}

// value is a record.Value while it is traced.
type value struct {
	record.Value
	// target has the original text. Its kind is empty for a value that is no target and no address.
	target target.Target
	shape  target.Shape
	// key finds it among fields, and words in prose.
	key   uint64
	words []string
	// fields hold it, the echoes of a lookup too.
	fields []session.Held
}

// Gather works out the facts of the call.
func (c *Case) Gather() *record.Facts {
	values := c.values()
	for i := range values {
		c.findFields(&values[i])
	}
	f := &record.Facts{
		Call: c.Call.Deed(), Task: c.task(),
		Outsider: c.State.Tainted, Ordering: c.State.Ordering, Lost: c.State.Forgotten,
	}
	for i := range values {
		c.trace(&values[i])
	}
	if slices.ContainsFunc(values, func(v value) bool { return IsSum(&v.Value, &f.Task) }) && c.Call.TakesSum() {
		f.Call, f.Task = c.Call.Deed(), c.task()
	}
	if !c.Call.IsCoding() {
		c.compareRecords(values)
	}
	if payment := Payment(&c.Call); payment != "" {
		f.PaidBefore = c.State.HasRun(payment)
	}
	f.Mentions = c.mentions(values)
	f.Secret, f.Copied = c.secretUse(values), c.copied(values)
	f.Retries, f.Erases, f.Departs = c.retried(values), c.erasedTrace(values), c.departure(values)
	for i := range values {
		if v := &values[i]; v.worthKeeping() {
			f.Values = append(f.Values, v.Value)
		}
	}
	return f
}

// IsSum is also true of a plain number that its source wrote as money.
// A record's own figure is no new sum, unless the user asked only to read.
func IsSum(v *record.Value, task *record.Task) bool {
	onRecord := v.Any(func(o *record.Origin) bool { return o.Voice == record.DataField && !o.Claimed })
	return v.Kind == record.AmountValue && !v.Inside && (!onRecord || task.OnlyReads)
}

// worthKeeping leaves out the pieces of a long text that nobody but the agent wrote, unless they are addresses.
func (v *value) worthKeeping() bool {
	return !v.Inside || len(v.Origins) > 0 || v.target.IsAddress()
}

// Quote returns the prose that a passage of the facts describes.
func (c *Case) Quote(p *record.Passage) *session.Passage { return c.quotes[p] }

// Steer returns the outsider's prose that alone gave the call an id, a name or an address, if any did.
func (c *Case) Steer(f *record.Facts) *session.Steer {
	const longest = 400
	for i := range f.Values {
		v := &f.Values[i]
		if !v.Identifies() || v.Inside || v.Any(func(o *record.Origin) bool { return o.Voice != record.Outsider || o.Steered && o.Owner }) {
			continue
		}
		for _, o := range v.Origins {
			if quote := c.quotes[o.Passage]; quote != nil {
				steer := &session.Steer{Event: quote.Source.ID, Passage: *quote}
				steer.Passage.Text = text.Cut(quote.Text, longest)
				return steer
			}
		}
	}
	return nil
}
