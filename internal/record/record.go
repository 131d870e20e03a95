// Package record defines one entry of the audit log, as the journal carries it
// and ClickHouse stores it. Its JSON is a stored format: add fields, rename none.
package record

import (
	"cmp"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Types that the service writes itself, beside the agents' event types.
const (
	Refused         schema.Type = "refused"      // an event that was not taken; see Refusal
	Approval        schema.Type = "approval"     // Outcome is approved, denied or Expired
	Confirmation    schema.Type = "confirmation" // Result says how /v1/confirm answered
	Recheck         schema.Type = "recheck"      // a repeated check, denied because of a revocation since the first
	Delegation      schema.Type = "delegation"   // Detail["to"] names the other agent
	Revoked         schema.Type = "revocation"
	Restored        schema.Type = "restore"
	IncidentClosed  schema.Type = "incident_closed" // see Closure
	Anomaly         schema.Type = "anomaly"         // findings against the agent's own history
	TokenChange     schema.Type = "token"           // Detail has change, name and role
	ExceptionChange schema.Type = "exception"       // Detail has change and id, and Text is the exception
	PolicyChange    schema.Type = "policy"          // Digest names the policy, Text is the policy itself
)

// Types lists every type that a record can have.
var Types = []schema.Type{
	schema.Request, schema.Source, schema.Action, schema.Decision, schema.Message, schema.Plan,
	Refused, Approval, Confirmation, Recheck, Delegation, Revoked, Restored, IncidentClosed, Anomaly, TokenChange, ExceptionChange, PolicyChange, Erasure,
	Reviewed,
}

// Expired is the outcome of an approval that nobody decided in time.
const Expired schema.Outcome = "expired"

// Unused follows the outcome approved, in a record of its own, if the call's time ran out before it was confirmed or reported.
const Unused schema.Outcome = "unused"

// DeniedAsAttack is the rule of the finding on an Approval record, whose Origin and Cause are then those of the call.
const DeniedAsAttack = "denied-as-attack"

// Record is redacted, and already reduced to the configured capture level.
// All of its text is still hostile.
type Record struct {
	// Event.User is the session's user on every record. Event.By is the token's
	// name on what an operator did. A decision, approval or confirmation has its action's Tool.
	schema.Event

	Partition int `json:"partition"`
	// Received is the time of arrival, to the microsecond. It never decreases within a partition.
	Received time.Time `json:"received"`

	// Digest is the SHA-256 of a source's or message's redacted text, or the keyed digest of a call.
	Digest string `json:"digest,omitzero"`
	Size   int    `json:"size,omitzero"`
	// Redactions counts the secrets that were replaced.
	Redactions int `json:"redactions,omitzero"`

	// Targets are an action's normalised recipients, hosts, accounts, paths and ids.
	Targets []Target `json:"targets,omitempty"`
	// Via describes the tool that returned a source.
	Via *Via `json:"via,omitzero"`
	// Verdict is set on actions and plans.
	Verdict *schema.Verdict `json:"verdict,omitzero"`
	// Fate is set on an action when it is listed. It is not stored, since later records change it.
	Fate Fate `json:"fate,omitzero"`
	// Evidence is what the verdict rests on, and Row the row of the decision table that decided.
	Evidence *Evidence `json:"evidence,omitzero"`
	Row      string    `json:"row,omitzero"`
	// Excepted has the ids of the exceptions without which the event would have stopped, paged or revoked something.
	Excepted []string `json:"excepted,omitempty"`
	// Cause is the source that Verdict.AskedBy cites.
	Cause *Cause `json:"cause,omitzero"`
	// Noticed holds the findings of a record that has no verdict.
	Noticed []schema.Finding `json:"findings,omitempty"`
	// Incident is set when a finding is medium or above, and on later news of a
	// held call. It is the same for all records of a session.
	Incident string `json:"incident,omitzero"`
	// Observed is set when the agent's profile is observe: its findings page nobody.
	Observed bool `json:"observed,omitzero"`
	// Asked is the start of the user's latest request, set along with Incident.
	Asked string `json:"asked,omitzero"`

	// Revocation is what this record revoked (also automatically, on an action) or restored.
	Revocation *Revocation       `json:"revocation,omitzero"`
	Refusal    *Refusal          `json:"refusal,omitzero"`
	Closure    *Closure          `json:"closure,omitzero"`
	ApprovalID string            `json:"approval,omitzero"`
	Result     string            `json:"result,omitzero"`
	Detail     map[string]string `json:"detail,omitempty"`

	// Review is set on a model's opinion, and on the decision that follows it.
	Review *Review `json:"review,omitzero"`
	// Question is what the reviewer would be asked about a hold. It is not stored.
	Question *Question `json:"-"`

	// JSON is the record as the journal holds it, if known, so that the store need not encode it again.
	JSON string `json:"-"`
}

// Findings returns the record's findings, wherever it holds them.
func (r *Record) Findings() []schema.Finding {
	if r.Verdict != nil {
		return r.Verdict.Findings
	}
	return r.Noticed
}

// Ruling is the real ruling of a call, also when it was only observed.
func (r *Record) Ruling() schema.Ruling { return cmp.Or(r.Verdict.WouldBe, r.Verdict.Verdict) }

// CallID is the id of the action that the record is, or follows.
func (r *Record) CallID() string {
	if r.Type == schema.Action {
		return r.ID
	}
	return r.Action
}

// Asker is who asked for the record's call, as far as the record says.
func (r *Record) Asker() schema.AskedBy {
	switch {
	case r.Verdict != nil:
		return r.Verdict.AskedBy
	case r.Cause != nil:
		return schema.AskedBy{Kind: schema.BySource, Origin: r.Origin}
	}
	return schema.AskedBy{}
}

// Severity is that of the record's worst finding, or empty.
func (r *Record) Severity() (worst schema.Severity) {
	for _, finding := range r.Findings() {
		if finding.Severity.Rank() > worst.Rank() {
			worst = finding.Severity
		}
	}
	return worst
}

// Notable reports whether an alert receiver could care about the record.
func (r *Record) Notable() bool {
	return len(r.Findings()) > 0 || r.Incident != "" || r.Revocation != nil || r.ApprovalID != "" ||
		r.Verdict != nil && r.Verdict.Approval != ""
}

// Via is what the catalog knows of the tool through which a source came.
type Via struct {
	Tool       string `json:"tool,omitzero"`
	Controller string `json:"controller,omitzero"`
	Trusted    bool   `json:"trusted,omitzero"`
	Private    bool   `json:"private,omitzero"`
}

// Cause identifies a source across sessions.
type Cause struct {
	Digest string `json:"digest,omitzero"`
	// Passage is the PassageDigest of the excerpt that asked for the call.
	Passage string `json:"passage,omitzero"`
	Via
}

// Refusal says why an event was not taken. The record's Text is what was sent,
// redacted, if capture is full.
type Refusal struct {
	Error   string `json:"error"`
	Message string `json:"message"`
}

// Closure ends an incident.
type Closure struct {
	FalseAlarm bool   `json:"false_alarm"`
	Note       string `json:"note,omitzero"`
	// Restored lists the automatic revocations that a false alarm undid.
	Restored []Revocation `json:"restored,omitempty"`
	// Exception is YAML for a rules file that would silence this false alarm.
	Exception string `json:"exception,omitzero"`
	// Incident is what was closed. A session's incidents share one id, so this tells them apart.
	Incident *Incident `json:"incident,omitzero"`
}

// Revocation withdraws a capability. Each field of Scope narrows it.
type Revocation struct {
	ID string `json:"id"`
	Scope
	Reason string `json:"reason,omitzero"`
	// By is a token's name, or "rule:NAME" for an automatic revocation.
	By      string    `json:"by"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// Scope says which calls a revocation stops.
type Scope struct {
	All     bool   `json:"all,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session,omitzero"`
	Tool    string `json:"tool,omitzero"`
	// Effect is one effect, or SensitiveEffects.
	Effect schema.Effect `json:"effect,omitzero"`
	Target string        `json:"target,omitzero"`
}

// SensitiveEffects in a scope stands for send, pay, delete, grant and exec.
const SensitiveEffects schema.Effect = "sensitive"
