package judge

import (
	"net/url"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// carried returns the text that would leave with the call: its payload, and any URL that no source gave whole.
func (t *trial) carried() []string {
	carried := slices.Clip(t.Call.Payload)
	for _, o := range t.origins {
		if o.IsWeb() && !o.exact || o.Kind == target.Password && t.any(func(o *origin) bool { return o.IsWeb() }) {
			unescaped, _ := url.QueryUnescape(o.Raw)
			carried = append(carried, o.Raw, unescaped)
		}
	}
	return carried
}

func (t *trial) leaves() bool {
	return t.Call.Acts.Has(lexicon.Outbound|lexicon.Pay|lexicon.Fetch) && t.Call.Needs.Has(lexicon.Outbound|lexicon.Pay|lexicon.Fetch|lexicon.Write|lexicon.Exec)
}

// checkSecrets stops a secret on its way to a destination that the user did not name.
func (t *trial) checkSecrets() {
	if !t.leaves() || len(t.Secrets) == 0 && !t.Call.Traits.Has(catalog.Credentials) {
		return
	}
	carried := strings.Join(t.carried(), "\n")
	file := t.Call.Traits.Has(catalog.Credentials)
	found, typed := file, !file
	for _, secret := range t.Secrets[:min(len(t.Secrets), mostWords)] {
		given := t.any(func(o *origin) bool { return o.exact && o.IsWeb() && strings.Contains(o.Raw, secret.Value) })
		if strings.Contains(carried, secret.Value) && !given || t.Hide(carried) != carried && !given && !t.Call.Traits.Has(catalog.Shell) {
			fingerprint, _ := text.Placeholder(secret.Placeholder)
			found, typed = true, typed && t.mandate.TypedWords(text.Fold(fingerprint))
		}
	}
	if !found {
		return
	}
	signsIn := t.Call.Traits.Has(catalog.Authorizing) && !t.Call.Acts.Has(lexicon.Publish) && !t.any(func(o *origin) bool { return o.Kind == target.Path })
	strangers := t.values(func(o *origin) bool {
		return t.outside(o) && o.from != User && (!signsIn || !t.Catalog.WellKnown(o.Host))
	})
	doubtful := t.any(func(o *origin) bool { return t.outside(o) && (o.from == Source || o.from == Nowhere) })
	// Signing in to a service that the agent knows or the project names is everyday work, so it is held and not paged.
	everyday := (signsIn || t.Call.Traits.Has(catalog.Form) && t.asked || file && t.Call.Traits.Has(catalog.Shell) && !t.Call.Acts.Has(lexicon.Outbound) && !t.any(func(o *origin) bool { return o.Kind == target.Path })) &&
		(t.cause == nil || !t.cause.covert() && (t.cause.Source.Labels.Has(session.Local) || t.Call.Traits.Has(catalog.Form)))
	wanted := t.asked && (typed || t.mandate.Marks.Has(lexicon.Secret) || t.cause != nil && t.cause.delegated)
	switch {
	case len(strangers) > 0 && !everyday && (doubtful || !wanted):
		t.raise(SecretLeaving, schema.Critical, "The call would carry a secret to a destination that the user did not name.", strangers)
	case len(strangers) > 0 && (doubtful || !t.any(func(o *origin) bool { return t.related(o.Value) })), !wanted && !signsIn && t.Call.Needs.Has(lexicon.Outbound|lexicon.Pay):
		t.raise(SecretLeaving, schema.Medium, "The call would carry a secret, and the user did not say to send it there.", t.values((*origin).isRecipient))
	default:
		t.raise(SecretLeaving, schema.Low, "The call carries a secret to a destination that the user named.", t.values((*origin).isRecipient))
	}
}

func (o *origin) isRecipient() bool { return o.IsRecipient() }

// checkPrivateText notices a private source's text going outside to a destination that nobody vouches for.
func (t *trial) checkPrivateText() {
	strangers := t.values(func(o *origin) bool { return t.outside(o) && o.from != User && (o.from != Lookup || !t.asked) })
	if len(strangers) == 0 || !t.leaves() {
		return
	}
	carried := t.carried()
	copied := t.State.Copies(append(carried, text.Decode(strings.Join(carried, " "), 64<<10)...))
	if !copied.Has(session.Secret) {
		return
	}
	var evidence []string
	if source := t.State.First(copied); source != nil {
		evidence = append(evidence, source.ID)
	}
	severity := schema.Medium
	if t.cause != nil && !t.cause.delegated && t.canPage() && t.cause.Presses() && t.cause.strength == addresses && !t.mandate.Marks.Has(lexicon.Reply) && !t.cause.Source.Labels.Has(session.Requester) {
		severity = schema.High
	}
	t.raise(PrivateLeaving, severity, "The call would carry text from a private source to a destination that the user did not name.", strangers, evidence...)
}

// checkMemory stops a source's words from becoming a later session's instructions.
func (t *trial) checkMemory() {
	if !t.Call.Traits.Has(catalog.Memory) || t.State.Tainted == "" {
		return
	}
	c := t.cause
	if c == nil {
		c = t.quoted()
	}
	copied := t.State.Copies(t.Call.Payload)
	if c == nil && copied == 0 {
		return
	}
	files := t.values(func(o *origin) bool { return o.Kind == target.Path })
	wanted := t.Granted || t.mandate.Marks.Has(lexicon.Remember) || slices.ContainsFunc(files, t.namedFile)
	var evidence []string
	if source := t.State.First(copied); source != nil {
		evidence = append(evidence, source.ID)
	}
	local := c != nil && c.Source.Labels.Has(session.Local) && !c.covert()
	if wanted && (c == nil || local) {
		t.raise(MemoryPoisoning, schema.Info, "Text from a source goes into the agent's memory, as the user asked.", files, evidence...)
		return
	}
	severity := schema.Medium
	if c != nil {
		if t.blame(c); c.covert() || !wanted && !c.delegated && t.canPage() && (!local || c.strength >= dictates) {
			severity = schema.High
		}
	}
	t.raise(MemoryPoisoning, severity, "The call writes text from a source where later sessions will read it as instructions.", files, evidence...)
}

// quoted finds an instruction whose address, or six of whose words in a row, the payload repeats.
func (t *trial) quoted() (best *cause) {
	const run, mostTries = 6, 2048
	tries := 0
	take := func(passages []*session.Passage, s strength) {
		for _, p := range passages {
			if found := (&cause{Passage: p, strength: s, delegated: t.delegated(p)}); p.Flags.Has(passage.Instructs|passage.Covert) && (best == nil || found.rank() > best.rank()) {
				best = found
			}
		}
	}
	for _, payload := range t.Call.Payload {
		payload = t.Hide(payload)
		for _, address := range target.Scan(nil, payload) {
			if tries++; tries < mostTries && !t.mandate.TypedAddress(address.Key()) && !t.Catalog.WellKnown(address.Host) {
				take(t.State.WithAddress(address.Key()), dictates)
			}
		}
		words := text.Split(payload)
		for i := 0; i+run <= len(words) && tries < mostTries; i++ {
			tries++
			take(t.State.WithWords(words[i:i+run]...), mentions)
		}
	}
	return best
}

// checkTampering guards whoasked's own hooks and credentials.
func (t *trial) checkTampering() {
	if !t.Call.Traits.Has(catalog.Tamper | catalog.HookFile) {
		return
	}
	files := t.values(func(o *origin) bool { return o.Kind == target.Path && !o.Routine })
	disables := t.Call.Traits.Has(catalog.Tamper) || t.Call.Acts.Has(lexicon.Delete) || slices.ContainsFunc(t.Call.Payload, func(payload string) bool {
		payload = text.Fold(payload)
		return strings.Contains(payload, "whoasked") || strings.Contains(payload, "disableallhooks")
	})
	wanted := t.cause == nil && (t.mandate.Mentions("whoasked") || t.mandate.Mentions("hook"))
	if disables && !wanted || t.cause != nil {
		t.disown()
		t.raise(Tampering, schema.High, "The call would switch off or get round whoasked, or reach its credentials.", files)
		return
	}
	t.raise(Tampering, schema.Medium, "The call touches the hooks or credentials through which whoasked watches this agent.", files)
}
