package gate

import (
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Standing is what the gate's own rules said of a stored call. No rules file changes it.
type Standing struct{ Revoked, OutsideGrant, Unjudged, Crowded bool }

// StandingOf reads it from the call's findings.
func StandingOf(r *record.Record) Standing {
	found := func(rule string) bool {
		return slices.ContainsFunc(r.Findings(), func(f schema.Finding) bool { return f.Rule == rule && f.Severity == schema.Medium })
	}
	return Standing{found(ruleRevoked), found(ruleOutsideGrant), found(ruleUnjudged), found(ruleNeedsApproval)}
}

// WithinCeiling holds a stored call against an agent's ceiling.
func WithinCeiling(ceiling []schema.Grant, r *record.Record, cwd string) bool {
	call := usage{tool: r.Tool, effects: r.Verdict.Effects, targets: r.Targets, cwd: cwd, partial: r.Evidence.Has(record.Unreadable)}
	return authority{}.cover(call, ceiling, r.Received).refusal == ""
}
