// Package track turns the journal's records into one receiver's alerts: it
// routes them, and remembers what is open so that a session is one incident.
package track

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// maxOpen keeps Memory within a follower's saved state. A forgotten incident is
// announced again by its next finding, under the same id, and is still resolved.
const maxOpen = 4000

// Memory is saved with the follower's place in the journal. Its JSON is a stored format.
type Memory struct {
	Open   map[string]*open `json:"open"`
	Forgot bool             `json:"forgot,omitzero"`
}

// open is an incident or approval that the receiver was told of.
type open struct {
	Since    int64           `json:"t"`
	Rule     string          `json:"r,omitzero"`
	Severity schema.Severity `json:"s,omitzero"`
	// Escalated says that Severity has risen since it opened.
	Escalated bool `json:"u,omitzero"`
	// Call is a digest of the id of the action whose State was last told.
	Call  string      `json:"c,omitzero"`
	State alert.State `json:"e,omitzero"`
	// Flood is the key of the summary that stood for it. Singled says that it has had an alert of its own since.
	Flood   string `json:"f,omitzero"`
	Singled bool   `json:"x,omitzero"`
	// Expires is when an approval does.
	Expires int64 `json:"w,omitzero"`
}

// Tracker depends on nothing but its Memory and the records, so a replay gives the same alerts.
type Tracker struct {
	Memory
	route     config.Receiver
	publicURL string
}

// New resumes from memory, which may be empty.
func New(route config.Receiver, publicURL string, memory Memory) *Tracker {
	if memory.Open == nil {
		memory.Open = map[string]*open{}
	}
	return &Tracker{memory, route, publicURL}
}

// Take returns the news in a record.
func (t *Tracker) Take(r *record.Record) []alert.Alert {
	var alerts []alert.Alert
	if r.Closure != nil {
		alerts = t.closure(r)
	} else if !r.Observed && matches(t.route.Agents, r.Agent) {
		alerts = append(t.findings(r), t.approval(r)...)
	}
	if t.route.Type == config.Webhook {
		alerts = append(alerts, t.revocations(r)...)
	}
	for i := range alerts {
		alerts[i].Summarise()
	}
	t.forgetOldest()
	return alerts
}

func matches(patterns []string, name string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(glob string) bool { return pattern.Setting(glob).Matches(name) })
}

func (t *Tracker) routes(rule string, severity schema.Severity) bool {
	return severity.Rank() >= cmp.Or(t.route.MinSeverity, schema.High).Rank() && matches(t.route.Rules, rule)
}

func (t *Tracker) findings(r *record.Record) []alert.Alert {
	var worst schema.Finding
	for _, finding := range r.Findings() {
		if finding.Severity.Rank() > worst.Severity.Rank() && t.routes(finding.Rule, finding.Severity) {
			worst = finding
		}
	}
	incident, call, state := t.Open[r.Incident], digest(actionOf(r))[:8], stateOf(r)
	refusedForNow := r.Type == record.Confirmation && r.News() == record.RefusalNews
	if incident != nil && incident.Call == call && incident.State == alert.Held && refusedForNow {
		state = alert.Held // it can still be approved
	}
	kind := alert.Updated
	switch {
	case incident == nil && worst.Severity.Pages():
		kind, incident = alert.Opened, &open{Since: r.Received.Unix(), Rule: worst.Rule, Severity: worst.Severity}
		t.Open[r.Incident] = incident
	case incident != nil && incident.isNews(worst.Severity, call, state):
	case worst.Severity != "" && !worst.Severity.Pages():
		a := t.describe(alert.Noticed, "fi-"+digest(r.Agent, r.Session, worst.Rule), r)
		a.Incident, a.Rule, a.Severity = "", worst.Rule, worst.Severity
		return []alert.Alert{a}
	default:
		return nil
	}
	a := t.describe(kind, r.Incident, r)
	if worst.Severity.Rank() > incident.Severity.Rank() {
		a.Was, incident.Severity, incident.Escalated = incident.Severity, worst.Severity, true
	}
	incident.Call, incident.State = call, state
	a.State, a.Escalated = state, incident.Escalated
	a.Rule, a.Severity, a.Since = incident.Rule, incident.Severity, time.Unix(incident.Since, 0)
	return []alert.Alert{a}
}

// isNews keeps a hijacked agent that tries again and again from paging each time.
func (o *open) isNews(severity schema.Severity, call string, state alert.State) bool {
	if severity.Rank() > o.Severity.Rank() {
		return true
	}
	if state == "" || state == o.State {
		return false
	}
	if call == o.Call {
		return o.State != alert.Ran
	}
	return severity.Pages() && state != alert.Stopped
}

func (t *Tracker) closure(r *record.Record) []alert.Alert {
	incident := t.Open[r.Incident]
	if incident == nil {
		incident = &open{Since: r.Received.Unix(), Rule: r.Detail["rule"], Severity: schema.Severity(r.Detail["severity"])}
		if !t.Forgot || !matches(t.route.Agents, r.Agent) || !t.routes(incident.Rule, incident.Severity) {
			return nil
		}
	}
	a := t.about(alert.Closed, r.Incident, r)
	a.Rule, a.Severity, a.Since = incident.Rule, incident.Severity, time.Unix(incident.Since, 0)
	a.Escalated = incident.Escalated || t.Forgot // what was forgotten may have been
	a.FalseAlarm, a.Note, a.Restored = r.Closure.FalseAlarm, alert.Cut(r.Closure.Note, maxText), r.Closure.Restored
	return t.end(a)
}

func (t *Tracker) approval(r *record.Record) []alert.Alert {
	if t.route.Approvals && r.Verdict != nil && r.Verdict.Approval != "" {
		t.Open[r.Verdict.Approval] = &open{Since: r.Received.Unix(), Expires: r.Verdict.Expires.Unix()}
		a := t.describe(alert.Waiting, r.Verdict.Approval, r)
		a.Severity, a.Args = schema.Info, alert.Abridge(r.Args)
		return []alert.Alert{a}
	}
	waiting := t.Open[r.ApprovalID]
	// An answer that settles the call comes with the end of the approval.
	if waiting != nil && r.Type == record.Reviewed && r.Review.Answer != "" && !r.Review.Settled {
		a := t.describe(alert.Reviewed, r.ApprovalID, r)
		a.Severity, a.State, a.Since, a.Expires = schema.Info, alert.Held, time.Unix(waiting.Since, 0), time.Unix(waiting.Expires, 0).UTC()
		a.Links.Approval = t.link("approvals", url.Values{"id": {r.ApprovalID}})
		return []alert.Alert{a}
	}
	if waiting == nil || r.Outcome == "" {
		return nil
	}
	a := t.describe(alert.Settled, r.ApprovalID, r)
	a.Severity, a.Since = schema.Info, time.Unix(waiting.Since, 0)
	return t.end(a)
}

// end forgets what the alert ends. The last of a flood also ends the flood.
func (t *Tracker) end(a alert.Alert) (alerts []alert.Alert) {
	ended := t.Open[a.Key]
	delete(t.Open, a.Key)
	if ended == nil || ended.Flood == "" {
		return []alert.Alert{a}
	}
	if ended.Singled {
		alerts = append(alerts, a)
	}
	for _, other := range t.Open {
		if other.Flood == ended.Flood {
			return alerts
		}
	}
	return append(alerts, alert.Alert{Type: alert.FloodOver, Key: ended.Flood, Time: a.Time, Summary: "All that a summary stood for has ended."})
}

func (t *Tracker) revocations(r *record.Record) (alerts []alert.Alert) {
	add := func(kind alert.Type, revocation record.Revocation) {
		if revocation.Agent != "" && !matches(t.route.Agents, revocation.Agent) {
			return
		}
		a := t.about(kind, revocation.ID, r)
		a.Links.Revocations = t.link("revocations", nil)
		if kind == alert.Revoked {
			a.Revoked, a.By = []record.Revocation{revocation}, revocation.By
		} else {
			a.Restored = []record.Revocation{revocation}
		}
		alerts = append(alerts, a)
	}
	switch {
	case r.Closure != nil:
		for _, restored := range r.Closure.Restored {
			add(alert.Restored, restored)
		}
	case r.Revocation != nil && r.Type == record.Restored:
		add(alert.Restored, *r.Revocation)
	case r.Revocation != nil:
		add(alert.Revoked, *r.Revocation)
	}
	return alerts
}

func (t *Tracker) forgetOldest() {
	if len(t.Open) <= maxOpen {
		return
	}
	keys := slices.SortedFunc(maps.Keys(t.Open), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.Open[a].Since, t.Open[b].Since), cmp.Compare(a, b))
	})
	for _, key := range keys[:maxOpen/10] {
		delete(t.Open, key)
	}
	t.Forgot = true
}
