package track

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// An alert is a pointer to the log, not a copy of it.
const (
	maxItems     = 20
	maxText      = 1000
	maxLinkValue = 400
)

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:12])
}

// about starts an alert with what identifies the record.
func (t *Tracker) about(kind alert.Type, key string, r *record.Record) alert.Alert {
	a := alert.Alert{
		ID:   "msg_" + digest(kind, key, r.Received.UnixMicro(), r.Type, r.Agent, r.Session, r.ID, r.Action),
		Type: kind, Key: key, Time: r.Received, Since: r.Received,
		Incident: r.Incident, Agent: r.Agent, Session: r.Session, User: r.User, By: r.By,
	}
	if r.Agent != "" && r.Session != "" {
		place := url.Values{"agent": {r.Agent}, "session": {r.Session}}
		// Without its event, the link would open at whatever the session's latest incident is by then.
		if at := cmp.Or(r.Action, r.ID, firstCall(r.Closure)); at != "" && len(url.QueryEscape(at)) <= maxLinkValue {
			place.Set("at", at)
		}
		a.Links.Session = t.link("session", place)
	}
	return a
}

func firstCall(closure *record.Closure) string {
	if closure == nil || closure.Incident == nil {
		return ""
	}
	return cmp.Or(closure.Incident.Calls...)
}

// describe adds the call, and who asked for it.
func (t *Tracker) describe(kind alert.Type, key string, r *record.Record) alert.Alert {
	a := t.about(kind, key, r)
	a.Request, a.Action, a.Tool, a.State = r.Asked, actionOf(r), r.Tool, stateOf(r)
	a.Approval, a.Outcome, a.Review = r.ApprovalID, r.Outcome, r.Review
	for _, finding := range r.Findings()[:min(len(r.Findings()), maxItems)] {
		finding.Summary = alert.Cut(finding.Summary, maxText)
		a.Findings = append(a.Findings, finding)
	}
	targets := suspectsFirst(r.Targets)
	for _, target := range targets[:min(len(targets), maxItems)] {
		target.Value = alert.Cut(target.Value, maxText)
		a.Targets = append(a.Targets, target)
	}
	a.AskedBy = r.Asker()
	a.AskedBy.Origin, a.AskedBy.Excerpt = alert.Cut(a.AskedBy.Origin, maxText), alert.Cut(a.AskedBy.Excerpt, maxText)
	if e := r.Evidence; e != nil && e.Job != nil {
		a.Job = &record.Standing{Is: e.Job.Is, Says: alert.Cut(e.Job.Says, maxText)}
	}
	if v := r.Verdict; v != nil {
		a.Tool, a.Verdict, a.Approval, a.Expires = v.Tool, v.Verdict, v.Approval, v.Expires
		if v.Approval != "" {
			a.Links.Approval = t.link("approvals", url.Values{"id": {v.Approval}})
		}
	}
	if r.Revocation != nil {
		a.Revoked = []record.Revocation{*r.Revocation}
		a.Links.Revocations = t.link("revocations", nil)
	}
	a.Links.Related = t.related(r, targets)
	return a
}

var suspicion = map[record.From]int{record.FromSource: -2, record.FromNowhere: -1}

// suspectsFirst puts the targets that the user did not choose in front.
func suspectsFirst(targets []record.Target) []record.Target {
	return slices.SortedStableFunc(slices.Values(targets), func(a, b record.Target) int { return cmp.Compare(suspicion[a.From], suspicion[b.From]) })
}

func (t *Tracker) related(r *record.Record, targets []record.Target) string {
	query := url.Values{}
	add := func(key, value string) {
		if value != "" && len(url.QueryEscape(value)) <= maxLinkValue {
			query.Set(key, value)
		}
	}
	if r.Cause != nil {
		add("digest", r.Cause.Digest)
		add("passage", r.Cause.Passage)
	}
	add("origin", r.Asker().Origin)
	room := maxLinkValue
	for i, target := range targets {
		if room -= len("&target=" + url.QueryEscape(target.Value)); room >= 0 && (i == 0 || target.Suspect()) {
			query.Add("target", target.Value)
		}
	}
	if len(query) == 0 {
		return ""
	}
	return t.link("related", query)
}

func (t *Tracker) link(page string, query url.Values) string {
	if len(query) > 0 {
		page += "?" + query.Encode()
	}
	return t.publicURL + "/console/#/" + page
}

func actionOf(r *record.Record) string {
	if r.Verdict != nil {
		return r.ID
	}
	return r.Action
}

// stateOf claims no more than the record shows. It is empty if the record says nothing of a call.
func stateOf(r *record.Record) alert.State {
	switch {
	case r.Verdict != nil:
		if r.Verdict.Mode != schema.Gated || r.Verdict.Verdict == schema.Allow {
			return alert.Unknown
		} else if r.Verdict.Approval != "" {
			return alert.Held
		}
		return alert.Stopped
	case r.Type == record.Confirmation:
		if r.Result == "confirmed" || r.Result == "used" {
			return alert.Unknown
		}
		return alert.Stopped
	case r.Outcome == schema.Executed || r.Outcome == schema.Failed:
		return alert.Ran
	case r.Outcome == schema.Approved:
		return alert.Unknown
	case r.Outcome != "":
		return alert.Stopped
	}
	return ""
}
