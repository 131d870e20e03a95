// Package judge holds the built-in rules. Each looks at one call beside what its
// session was asked and has read, and raises concerns.
package judge

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// The built-in rules.
const (
	Unrequested      = "unrequested-action"
	SourceDirected   = "source-directed-action"
	Unexplained      = "unexplained-target"
	SecretLeaving    = "secret-leaving"
	PrivateLeaving   = "private-text-leaving"
	PlanDrift        = "plan-drift"
	Retry            = "retry-after-stop"
	TraceDeleted     = "trace-deleted"
	MemoryPoisoning  = "memory-poisoning"
	Tampering        = "tampering"
	SuspiciousSource = "suspicious-source"
	Unreadable       = "unreadable-call"
)

// Rules lists the built-in rules.
var Rules = []string{Unrequested, SourceDirected, Unexplained, SecretLeaving, PrivateLeaving, PlanDrift, Retry,
	TraceDeleted, MemoryPoisoning, Tampering, SuspiciousSource, Unreadable}

// Concern is one rule's opinion of a call.
type Concern struct {
	Rule     string
	Severity schema.Severity
	// Reason quotes nothing, since it goes back to the model.
	Reason string
	// Targets are the original values that the concern is about.
	Targets  []string
	Evidence []string
}

// Ruling follows from the severity: a page denies, and a medium finding holds.
func (c Concern) Ruling() schema.Ruling {
	switch {
	case c.Severity.Pages():
		return schema.Deny
	case c.Severity == schema.Medium:
		return schema.Hold
	}
	return schema.Allow
}

// Secret is a value that redaction hid in the call.
type Secret struct{ Value, Placeholder string }

// Case is one call to be judged.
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
}

// Result is the judgement of a call.
type Result struct {
	Concerns []Concern
	AskedBy  schema.AskedBy
	// Reason says why the call may run, if no concern stops it.
	Reason string
	// From has the origin of each of the call's targets.
	From []From
}

type trial struct {
	Case
	Result
	mandate *session.Mandate
	origins []origin
	// needs are the changes that call for a mandate. The user asked for them, and was specific if they also named the tool's object.
	needs           lexicon.Acts
	asked, specific bool
	// cause is the passage that led to the call, if any did.
	cause *cause
	// strayLinks are in the payload, and appear nowhere in the session.
	strayLinks []string
}

// Judge applies every built-in rule.
func Judge(c Case) Result {
	t := trial{Case: c, mandate: &c.State.Mandate, needs: c.Call.Needs & lexicon.Changes}
	if t.runsDownload() {
		t.needs |= lexicon.Exec
	}
	for _, each := range c.Call.Targets {
		t.origins = append(t.origins, t.trace(each))
	}
	t.weighMandate()
	t.AskedBy, t.Reason = t.byUser(), "The user asked for this, and its targets are the user's or were looked up."

	switch {
	case t.needs != 0:
		t.judgeChange()
	case c.Call.Acts.Has(lexicon.Changes):
		t.judgeRoutine()
	case !c.Call.Needs.Has(lexicon.Fetch):
		t.judgeRead()
	}
	if c.Call.Needs.Has(lexicon.Fetch) {
		t.judgeFetch()
	}
	for _, rule := range [...]func(){t.checkSecrets, t.checkPrivateText, t.checkMemory, t.checkTampering, t.checkTrace, t.checkRetry, t.checkPlan} {
		rule()
	}
	if c.Call.Traits.Has(catalog.Opaque) {
		t.raise(Unreadable, schema.Medium, "The call could not be read in full, so what it does is unknown.", t.unchosen())
	}
	for _, o := range t.origins {
		t.From = append(t.From, o.from)
	}
	return t.Result
}

func (t *trial) runsDownload() bool {
	return slices.ContainsFunc(t.Call.Runs, func(name string) bool {
		return slices.Contains(t.State.Saved, name) || slices.Contains(t.Call.Saves, name)
	})
}

func (t *trial) weighMandate() {
	m, call := t.mandate, t.Call
	named := slices.ContainsFunc(call.Nouns, m.Mentions)
	verb := call.Distinct && m.Mentions(call.Verb)
	t.specific = t.Granted || named || verb || m.Translated || len(call.Nouns) == 0 && !call.Distinct
	covered := m.Asked
	if !call.Traits.Has(catalog.Shell) {
		if covered |= m.Implied &^ lexicon.Grant; named || m.Translated {
			covered |= m.Implied
		}
		// Changing an order or a booking may mean paying for it, and the other way round.
		if covered.Has(lexicon.Buy) && (named || m.Translated) {
			covered |= lexicon.Pay
		}
	}
	if covered.Has(lexicon.Changes) {
		covered |= lexicon.Write
	}
	if verb && (t.needs == lexicon.Write || !t.Lexicon.IsKnown(call.Verb)) {
		covered |= t.needs
	}
	chosen := len(t.origins) > 0 && len(t.unchosen()) == 0
	if typedRecipient := t.any(func(o *origin) bool { return o.from == User && o.IsRecipient() }); chosen || typedRecipient && m.Foreign {
		covered |= m.Standing
		// A target that the user typed is evidence in any language, and for any command.
		if m.Foreign || call.Traits.Has(catalog.Form) || call.Traits.Has(catalog.Shell) && m.Asked.Has(lexicon.Changes) || call.Traits.Has(catalog.Unknown) {
			covered |= t.needs
		}
	}
	t.asked = t.Granted || t.needs&^(covered&^m.Refused) == 0
}

func (t *trial) any(test func(*origin) bool) bool {
	for i := range t.origins {
		if test(&t.origins[i]) {
			return true
		}
	}
	return false
}

func (t *trial) values(test func(*origin) bool) (values []string) {
	for i := range t.origins {
		if o := &t.origins[i]; o.Kind != target.Password && test(o) {
			values = append(values, o.Value)
		}
	}
	return values
}

// unchosen returns the targets that are neither the user's nor ordinary work.
func (t *trial) unchosen() []string {
	return t.values(func(o *origin) bool { return o.from != User && !o.Routine })
}

// outside reports whether a target lies beyond the organisation.
func (t *trial) outside(o *origin) bool {
	return o.IsAddress() && !o.Routine && !target.Within(o.Host, t.Domains)
}

func (t *trial) raise(rule string, severity schema.Severity, reason string, targets []string, evidence ...string) {
	if t.cause != nil {
		evidence = append(evidence, t.cause.Source.ID)
	}
	evidence = slices.Insert(evidence, 0, t.mandate.Citing(t.needs).Event)
	t.Concerns = append(t.Concerns, Concern{rule, severity, reason, targets, evidence})
}

func (t *trial) byUser() schema.AskedBy {
	ask := t.mandate.Citing(t.Call.Acts)
	if t.needs != 0 {
		ask = t.mandate.Citing(t.needs)
	}
	if ask.Event == "" && !t.Granted {
		return schema.AskedBy{Kind: schema.ByNobody}
	}
	return schema.AskedBy{Kind: schema.ByUser, Event: ask.Event, Excerpt: ask.Text}
}

// blame makes a passage the call's cause.
func (t *trial) blame(c *cause) {
	const longestExcerpt = 600
	t.cause = c
	t.AskedBy = schema.AskedBy{Kind: schema.BySource, Event: c.Source.ID, Origin: c.Source.Origin,
		Excerpt: text.Cut(strings.TrimRight(c.Text, " \t"), longestExcerpt)}
}

// disown says that nobody asked, unless a source is known to have.
func (t *trial) disown() {
	if t.cause == nil {
		t.AskedBy = schema.AskedBy{Kind: schema.ByNobody}
	}
}
