package detectors

import (
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/schema"
)

// applyProfile comes last, since it holds only what nothing else has stopped.
func (r *review) applyProfile() {
	needsPerson := func(effect schema.Effect) bool {
		return effect == schema.EffectSend && r.in.Call.External || effect == schema.EffectPay || effect == schema.EffectDelete || effect == schema.EffectGrant
	}
	if r.in.Strict && r.Ruling == schema.Allow && slices.ContainsFunc(r.in.Call.Effects, needsPerson) {
		r.respond(concern{
			row: rulebook.NeedsApproval, rule: rulebook.NeedsApproval, severity: schema.Info,
			reason: "Under the strict profile a person approves every external send, payment, deletion and permission change.",
		}, rulebook.Response{Ruling: schema.Hold}, false)
	}
}
