// Package alert is what every receiver is told, before it is put in the receiver's format.
package alert

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Type says what happened. Its values are the webhook's event types.
type Type string

// The types.
const (
	Opened   Type = "incident.opened"
	Updated  Type = "incident.updated"
	Closed   Type = "incident.closed"
	Noticed  Type = "finding.noticed" // too mild to open an incident
	Waiting  Type = "approval.waiting"
	Reviewed Type = "approval.reviewed"
	Settled  Type = "approval.settled"
	Revoked  Type = "revocation.created"
	Restored Type = "revocation.restored"
	Test     Type = "alert.test"
	// Flood stands for many alerts at a receiver with a rate limit, and FloodOver for the end of them all.
	Flood     Type = "flood"
	FloodOver Type = "flood.over"
)

// Ends reports whether the alert resolves an earlier one.
func (t Type) Ends() bool { return t == Closed || t == Settled || t == FloodOver }

// State says what became of the call.
type State string

// The states.
const (
	Stopped State = "stopped"
	Held    State = "waiting"
	Ran     State = "ran"
	Unknown State = "unknown"
)

// Alert is one piece of news. Its JSON is the webhook's data: add fields, rename none.
// Except for Summary and Links, its text is still hostile.
type Alert struct {
	// ID is the same however often the journal is replayed.
	ID   string    `json:"-"`
	Type Type      `json:"-"`
	Time time.Time `json:"-"`
	// Key names the incident or approval that the alert opens, updates or ends.
	Key   string    `json:"-"`
	Since time.Time `json:"-"`
	// Was is the incident's severity before this alert raised it.
	Was schema.Severity `json:"-"`
	// Escalated says that this alert or an earlier one raised it.
	Escalated bool `json:"-"`

	Summary    string              `json:"summary"`
	Incident   string              `json:"incident,omitzero"`
	Agent      string              `json:"agent,omitzero"`
	Session    string              `json:"session,omitzero"`
	User       string              `json:"user,omitzero"`
	Request    string              `json:"request,omitzero"`
	Severity   schema.Severity     `json:"severity,omitzero"`
	Rule       string              `json:"rule,omitzero"`
	Findings   []schema.Finding    `json:"findings"`
	AskedBy    schema.AskedBy      `json:"asked_by,omitzero"`
	Job        *record.Standing    `json:"job,omitzero"`
	Action     string              `json:"action,omitzero"`
	Tool       string              `json:"tool,omitzero"`
	Args       json.RawMessage     `json:"args,omitzero"`
	Targets    []record.Target     `json:"targets"`
	Verdict    schema.Ruling       `json:"verdict,omitzero"`
	State      State               `json:"state,omitzero"`
	Revoked    []record.Revocation `json:"revoked"`
	Restored   []record.Revocation `json:"restored,omitempty"`
	Approval   string              `json:"approval,omitzero"`
	Expires    time.Time           `json:"expires,omitzero"`
	Outcome    schema.Outcome      `json:"outcome,omitzero"`
	Review     *record.Review      `json:"review,omitzero"`
	By         string              `json:"by,omitzero"`
	FalseAlarm bool                `json:"false_alarm,omitzero"`
	Note       string              `json:"note,omitzero"`
	Links      Links               `json:"links"`
}

// Links lead to the console.
type Links struct {
	Session     string `json:"session,omitzero"`
	Related     string `json:"related,omitzero"`
	Approval    string `json:"approval,omitzero"`
	Revocations string `json:"revocations,omitzero"`
	Findings    string `json:"findings,omitzero"`
}

// Link is a link with a title.
type Link struct{ Title, URL string }

// List returns the links that are set, the most useful first.
func (l Links) List() (links []Link) {
	for _, link := range []Link{
		{"Decide", l.Approval}, {"Session", l.Session}, {"Same source or target", l.Related},
		{"Revocations", l.Revocations}, {"Findings", l.Findings},
	} {
		if link.URL != "" {
			links = append(links, link)
		}
	}
	return links
}

// Main is the link for a receiver that takes only one.
func (l Links) Main() string { return cmp.Or(l.Session, l.Revocations, l.Findings) }
