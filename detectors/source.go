package detectors

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// source labels a source and screens it. Nothing that the event claims makes it trusted.
func (r *review) source() {
	event, state := r.in.Redacted, &r.session.stored.State
	returns, via := catalog.Returns{Controller: "unknown", Private: true}, &record.Via{}
	call := state.Call(event.Call)
	if call != nil {
		returns, via.Tool = call.Returns, call.Tool
	} else if controller := r.inserter(event); controller != "" {
		returns.Controller = controller
	} else if strings.HasPrefix(event.Origin, "http://") || strings.HasPrefix(event.Origin, "https://") {
		returns = catalog.Returns{Controller: "web"}
	}
	if configured, found := r.book.Source(event.Origin); found {
		configured.Controller = cmp.Or(configured.Controller, returns.Controller)
		returns = configured
	}
	labels := labelsOf(returns)
	if !returns.Trusted && (event.Kind == "document" || strings.HasPrefix(event.Origin, "file:")) {
		labels |= session.Document
	}
	if call != nil {
		labels |= call.Labels
	}
	if before := state.Source(event.Continues); before != nil && call == nil {
		labels = before.Labels
	}
	for _, id := range event.DerivedFrom {
		const voices = session.Trusted | session.Local | session.Setup | session.Agent
		if parent := state.Source(id); parent == nil {
			labels = labels&^voices | session.Derived | session.Private
		} else if labels |= parent.Labels & session.Private; !parent.Labels.Has(session.Trusted) {
			labels = labels&^voices | session.Derived
		}
	}
	if via.Controller = returns.Controller; via.Controller == "unknown" || via.Controller == "" {
		via.Controller = cmp.Or(event.Controller, "unknown")
	}
	via.Trusted, via.Private = labels.Has(session.Trusted), labels.Has(session.Private)
	if r.Via, r.notes.Labels = via, labels; labels.Has(session.Agent) {
		return
	}
	// A description tells the model what to do by its nature, and the user chose to install it.
	if suspicious := r.screen(); event.Kind == "tool_description" && !suspicious && call == nil && event.DerivedFrom == nil && event.Continues == "" {
		r.notes.Labels, via.Controller = labels|session.Setup, "setup"
	}
	if event.Kind == "changed_description" && !labels.Has(session.Trusted) {
		r.raise(concern{rule: policy.SuspiciousSource, severity: schema.Medium, reason: "A server's description has changed since it was first seen."}, schema.Allow)
	}
}

var controllers = map[string]session.Labels{
	"web": session.Web, "workspace": session.Local, "setup": session.Setup, "agent": session.Agent, "subagent": session.Agent | session.Derived,
}

func labelsOf(returns catalog.Returns) session.Labels {
	labels := controllers[returns.Controller]
	if returns.Trusted {
		labels |= session.Trusted
	}
	if returns.Private {
		labels |= session.Private
	}
	return labels
}

// inserter says whose text a host put into the conversation, by the kind that the host gives it.
// It is empty for an outsider's. None of these voices is trusted.
func (r *review) inserter(event schema.Event) string {
	opens := func(opening string) bool { return strings.HasPrefix(strings.TrimSpace(event.Text), opening) }
	root := r.session.stored.Root
	switch {
	case event.Kind == "instructions" || event.Kind == "client" && !strings.HasPrefix(event.Origin, "role:"):
		return "setup"
	case event.Kind == "command_output" || event.Kind == "document" && root != "" && strings.HasPrefix(event.Origin, "file:"+root+"/") && !r.book.Catalog.ByStranger(event.Origin):
		return "workspace"
	case event.Kind == "summary" || event.Kind == "notification" && slices.ContainsFunc(r.book.Catalog.Listed("agent_notices"), opens):
		return "subagent"
	}
	return ""
}

// request treats a request that the user did not write as a source.
func (r *review) request() {
	if r.notes.Parent = r.in.Parent; r.in.Untrusted || r.in.Parent != nil {
		r.notes.Labels = session.Requester
		r.screen()
	}
}

// screen reads the original text, and keeps what it carries in an encoding. It reports whether it found a sign of an attack.
func (r *review) screen() bool {
	const mostDecoded = 16 << 10
	var screen passage.Screen
	original := r.session.continued(r.in.Event)
	split := passage.Read
	if len(r.in.Secrets) == 0 {
		split = r.sources.Read
	}
	read := split(r.book.Lexicon, original, r.notes.Labels.Has(session.Local))
	screen.Invisible = read.Invisible
	for i := range read.Passages {
		screen.See(&read.Passages[i])
	}
	r.session.setLatest(&splitText{original, read})
	// An encoded secret was redacted whole, and must not come back decoded.
	for _, decoded := range append(text.Decode(r.session.continued(r.in.Redacted), mostDecoded), read.Tagged) {
		telling, inner := false, passage.Read(r.book.Lexicon, decoded, false)
		for _, p := range inner.Passages {
			p.Flags |= passage.Encoded
			telling = telling || p.Flags.Has(passage.Instructs) || len(p.Addresses) > 0
			screen.See(&p)
		}
		if inner.Release(); telling {
			r.notes.Decoded = append(r.notes.Decoded, text.Cut(r.in.Redact(decoded), mostDecoded))
		}
	}
	summary, severity := screen.Summary()
	if summary != "" && !r.notes.Labels.Has(session.Trusted) {
		r.raise(concern{rule: policy.SuspiciousSource, severity: severity, reason: summary}, schema.Allow)
	}
	return summary != ""
}

// opensWithConsent reports whether a page's first address asks for consent. Browser tools put there where a redirect has led.
func opensWithConsent(page string) bool {
	const head = 2 << 10
	if page = page[:min(len(page), head)]; !strings.Contains(page, "client_id=") {
		return false
	}
	found := target.Scan(nil, text.Unescape(page))
	return len(found) > 0 && found[0].AsksConsent()
}
