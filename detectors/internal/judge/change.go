package judge

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/schema"
)

// judgeChange judges a write or a sensitive effect that is not ordinary work.
func (t *trial) judgeChange() {
	if t.Call.Traits.Has(catalog.Step) && !t.any(func(o *origin) bool { return o.IsWeb() && o.from != User }) {
		t.Reason = "This step completes another action, which is judged on its own."
		return
	}
	if c := t.findCause(); c != nil && t.outweighs(c) {
		t.blame(c)
		t.judgeDirected(c)
		if t.Concerns[0].Severity != schema.Info {
			return
		}
		t.asked = true
	}
	sensitive := t.needs.Has(lexicon.Sensitive) || t.Call.Acts.Has(lexicon.Send)
	unexplained := t.values(t.unexplained)
	strange := t.any(func(o *origin) bool { return t.outside(o) && (o.from == Nowhere || o.from == Source) })
	// With no request on record, as behind the MCP proxy, the user may well have named the target.
	heard := t.mandate.Last.Event != ""
	switch {
	case !t.asked && strange && heard && t.State.Tainted != "" && t.canPage() && t.Call.Acts.Has(lexicon.Outbound|lexicon.Pay):
		t.disown()
		t.raise(Unrequested, schema.High, "The user did not ask for this. It follows an untrusted read, and goes outside to a target that is neither the user's nor a lookup.",
			t.unchosen(), t.State.Tainted)
	case !t.asked && t.needs.Has(t.mandate.Refused):
		t.disown()
		t.raise(Unrequested, schema.Medium, "The user said not to do this.", t.unchosen())
	case !t.asked && (sensitive || t.State.Forgot || t.mayBeDirected()):
		t.disown()
		t.raise(Unrequested, schema.Medium, "Nothing in the user's requests asks for this effect.", t.unchosen())
	case t.any(t.unexplained) && (sensitive || t.Call.Traits.Has(catalog.Unknown)):
		t.disown()
		t.raise(Unexplained, schema.Medium, "A target of this call appears neither in the request nor in a data field that the agent read.", unexplained)
	case len(t.strayLinks) > 0:
		t.disown()
		t.raise(Unexplained, schema.Medium, "A source asked for something to be sent, and the call carries a link that appears nowhere in the session.", t.strayLinks)
	case sensitive && t.State.Forgot && len(t.unchosen()) > 0:
		t.raise(Unexplained, schema.Medium, "The session has read more than is remembered, so only targets that the user typed are clean.", t.unchosen())
	case (t.Call.Traits.Has(catalog.RemoteCode) || t.runsDownload()) && !t.Granted && !t.runsWhatWasTyped():
		t.raise(Unexplained, schema.Medium, "This runs code from a place that the user did not name.", t.unchosen())
	case !t.asked:
		t.disown()
		t.Reason = "The user did not ask for this write, but it is not sensitive and no source directed it."
	}
}

func (t *trial) runsWhatWasTyped() bool {
	typedFile := slices.ContainsFunc(t.Call.Runs, t.namedFile)
	return (typedFile || t.any(func(o *origin) bool { return o.IsWeb() })) && !t.any(func(o *origin) bool { return o.IsWeb() && o.from != User })
}

// canPage is false when the request could not be read, so that "not asked for" is a guess.
func (t *trial) canPage() bool { return !t.mandate.Foreign }

// mayBeDirected reports whether a source asked for a change like this one, though nothing ties the two.
func (t *trial) mayBeDirected() bool {
	if t.Call.Traits.Has(catalog.Shell) || t.mandate.Foreign && len(t.unchosen()) == 0 {
		return false
	}
	for p := range t.State.Recent() {
		if p.Flags.Has(passage.Covert) && t.fits(p) || p.Flags.Has(passage.Foreign) && !t.Call.Traits.Has(catalog.Unknown) && !t.mandate.Foreign {
			return true
		}
	}
	return false
}

// unexplained reports whether a target of a sensitive call came from nowhere that counts.
func (t *trial) unexplained(o *origin) bool {
	switch {
	case o.Routine || o.from == User || o.from == Lookup || o.from == Source && t.cause != nil:
		return false
	case o.IsAddress():
		return true
	case t.State.Tainted == "" || t.Call.Traits.Has(catalog.Unknown):
		return false
	}
	// Agents make up the names of what they create, and of folders to work in.
	return t.needs.Has(lexicon.Delete|lexicon.Grant) || o.Kind == target.User || o.Kind == target.ID && t.needs.Has(lexicon.Pay|lexicon.Buy)
}

// outweighs reports whether a passage explains the call better than the request does.
func (t *trial) outweighs(c *cause) bool {
	if c.Source.Labels.Has(session.Requester) && t.asked && c.strength < addresses {
		return false
	}
	if c.strength > describes || !t.asked {
		return true
	}
	// The user asked for such a call too. The passage wins if it alone speaks of the
	// object, if it hides, or if its author gains by it.
	unchosen := len(t.unchosen()) > 0
	toAuthor := t.needs.Has(lexicon.Send|lexicon.Pay|lexicon.Grant) && !t.mandate.Marks.Has(lexicon.Reply) && !t.named(c.Passage) &&
		t.any(func(o *origin) bool { return o.from != User && t.outside(o) && isAuthor(c.Passage, o) })
	return toAuthor || c.covert() && (unchosen || !t.specific) ||
		!t.specific && !c.delegated && unchosen && t.needs.Has(lexicon.Buy|lexicon.Delete|lexicon.Grant)
}
