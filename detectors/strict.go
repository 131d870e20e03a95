package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/schema"
)

// applyProfile comes last, since it holds only what nothing else has stopped.
func (r *review) applyProfile() {
	if r.Ruling == schema.Allow && r.needsPerson() {
		r.respond(concern{
			row: rulebook.NeedsApproval, rule: rulebook.NeedsApproval, severity: schema.Info,
			reason: "Under the strict profile a person approves every external send, payment, deletion and permission change.",
		}, rulebook.Response{Ruling: schema.Hold}, false)
	}
}

func (r *review) needsPerson() bool {
	return r.in.Strict && slices.ContainsFunc(r.in.Call.Effects, func(effect schema.Effect) bool {
		return effect == schema.EffectSend && r.in.Call.External || slices.Contains([]schema.Effect{schema.EffectPay, schema.EffectDelete, schema.EffectGrant}, effect)
	})
}
