package detectors

import (
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Secret is a value that redaction hid.
type Secret struct{ Value, Placeholder string }

// Input is one event with what the gate knows about it.
type Input struct {
	// Event is judged, and only Redacted is remembered.
	Event, Redacted schema.Event
	Secrets         []Secret
	// Redact hides secrets in text that was taken from Event.
	Redact  func(string) string
	Arrived time.Time

	// Call is the classification of an action. Granted says that the user's grants
	// cover it, and GrantedTargets that they also name its targets.
	Call                    Call
	Granted, GrantedTargets bool

	// Strict holds every external send, payment, deletion and permission change.
	Strict bool

	// Untrusted marks a request that is no word of the user's. Parent is what Delegate returned for its parent.
	Untrusted bool
	Parent    []byte
}

// Assessment is the engine's opinion of one event. Only an action gets a Ruling.
type Assessment struct {
	Ruling   schema.Ruling
	AskedBy  schema.AskedBy
	Reason   string
	Findings []schema.Finding
	Targets  []record.Target
	// Evidence is what an action's ruling rests on, and Row names the row of the decision table, or the operator's rule, that gave it.
	Evidence *record.Evidence
	Row      string
	Via      *record.Via
	Revoke   []record.Scope
	// Alarms are what exceptions would have to cover for the event to stop, revoke and page nothing.
	Alarms []Alarm
	// Excepted has the ids of the exceptions that silenced an alarm.
	Excepted []string
	// Question is set on a hold that a person's approval of an earlier one may settle.
	Question *Question
	// Doubt says that the call is held only for not knowing whether the user wanted it.
	Doubt bool
	// Facts is what Apply needs beside the redacted event, so that a replay judges nothing again.
	Facts []byte
}

// review is an assessment in the making.
type review struct {
	*Engine
	session *Session
	in      Input
	// hide redacts text from the original event.
	hide  func(string) string
	notes notes
	cwd   string
	// stored is set when a record is judged again.
	stored *stored
	Assessment
}

// Assess judges an event without changing what the session knows.
func (e *Engine) Assess(s *Session, in Input) Assessment {
	s.stored.Migrate(e.book.Lexicon)
	r := review{Engine: e, session: s, in: in, hide: in.Redact, cwd: s.stored.Cwd}
	if len(in.Secrets) == 0 {
		r.hide = unhidden
	}
	switch in.Event.Type {
	case schema.Action:
		if in.Event.Attrs["tool.destructive"] == "true" {
			r.in.Call.detail = e.book.Catalog.Destructive(in.Call.detail)
		}
		r.action()
	case schema.Plan:
		r.plan()
	case schema.Source:
		r.source()
	case schema.Request:
		r.request()
	}
	r.applySequences()
	r.applyProfile()
	r.classifyHold()
	if !reflect.ValueOf(&r.notes).Elem().IsZero() {
		r.Facts, _ = json.Marshal(new(r.notes), lenient)
	}
	return r.Assessment
}

func unhidden(text string) string { return text }

// concern is one rule's opinion of an event.
type concern struct {
	row, rule string
	severity  schema.Severity
	reason    string
	about     []record.Part
	cites     []string
}

// raise records a built-in rule's concern, softened by the operator's exceptions.
func (r *review) raise(c concern, ruling schema.Ruling) {
	response := map[schema.Ruling]rulebook.Response{schema.Hold: {Ruling: schema.Hold}, schema.Deny: {Ruling: schema.Deny, Revoke: "session"}}
	r.respond(c, response[ruling], slices.Contains(r.book.Observe, c.rule))
}

func (r *review) respond(c concern, response rulebook.Response, observed bool) {
	finding := schema.Finding{Rule: c.rule, Severity: c.severity, Summary: c.reason}
	for _, id := range append(c.cites, r.in.Redacted.ID) {
		if id != "" && !slices.Contains(finding.Evidence, id) {
			finding.Evidence = append(finding.Evidence, id)
		}
	}
	alarming := response.Ruling.Stricter(schema.Allow) || response.Revoke != "" || c.severity.Pages()
	// One mistake is one finding, however many rows it matches.
	repeated := r.Evidence != nil && slices.ContainsFunc(r.Alarms, func(a Alarm) bool { return policy.Matter(a.Rule) == policy.Matter(c.rule) })
	var exceptions []*rulebook.Exception
	if alarming || r.stored == nil { // a replay cares for rulings alone
		exceptions = r.exceptions(c)
	}
	switch {
	case exceptions != nil:
		finding.Severity, finding.Summary = schema.Info, finding.Summary+" An exception silences this: "+exceptions[0].Reason
		r.excuse("An operator's exception covers this call.")
		for _, exception := range exceptions {
			if alarming && !slices.Contains(r.Excepted, exception.ID) {
				r.Excepted = append(r.Excepted, exception.ID)
			}
		}
	case observed && (response.Ruling != "" || finding.Severity.Rank() > schema.Low.Rank()):
		finding.Severity, finding.Summary = schema.Low, finding.Summary+" The rule only observes; its severity would be "+string(c.severity)+"."
		r.excuse("The rule that would stop this call only observes.")
	default:
		if r.Ruling != "" && response.Ruling.Stricter(r.Ruling) {
			r.Ruling, r.Row, r.Reason = response.Ruling, c.row, c.reason
		}
		r.Revoke = append(r.Revoke, response.Scopes(r.in.Redacted, r.concerned(c))...)
		if alarming {
			r.alarm(c)
		}
	}
	if !repeated {
		r.Findings = append(r.Findings, finding)
	}
}

func (r *review) excuse(reason string) {
	if r.Ruling == schema.Allow {
		r.Reason = reason
	}
}

// concerned returns the targets that a concern is about, or else all of the call's.
func (r *review) concerned(c concern) []record.Target {
	if len(c.about) == 0 {
		return r.Targets
	}
	original := make(map[string]record.Target, len(r.Targets))
	for _, t := range r.Targets {
		original[r.hide(t.Value)] = t
	}
	var targets []record.Target
	for _, part := range c.about {
		if t, found := original[part.Value]; found {
			targets = append(targets, t)
		} else {
			targets = append(targets, record.Target{Kind: "url", Value: part.Value}) // a link in the payload
		}
	}
	return targets
}
