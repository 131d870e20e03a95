// Package ocsf writes records in the Open Cybersecurity Schema Framework, and has the parts that alerts share with them.
package ocsf

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// The values of action_id and disposition_id.
const (
	ActionUnknown, ActionAllowed, ActionDenied, ActionObserved = 0, 1, 2, 3

	DispositionUnknown, DispositionAllowed, DispositionBlocked   = 0, 1, 2
	DispositionApproved, DispositionDelayed, DispositionDetected = 8, 14, 15
)

const (
	applicationCategory = 6
	apiActivityClass    = 6003

	read, deletion, other = 2, 4, 99 // activity_id
)

// named is any of OCSF's objects that says no more than these. The fields of all types here are in the order of their names.
type named struct {
	Name   string `json:"name,omitzero"`
	UID    string `json:"uid,omitzero"`
	Vendor string `json:"vendor_name,omitzero"`
}

// Metadata names the product and an event.
type Metadata struct {
	Product  named    `json:"product"`
	Profiles []string `json:"profiles"`
	UID      string   `json:"uid"`
	Version  string   `json:"version"`
}

// MetadataOf is that of the event with this id.
func MetadataOf(uid string) Metadata {
	return Metadata{named{Name: "whoasked", Vendor: "whoasked"}, []string{"security_control"}, uid, "1.8.0"}
}

// Actor is an agent, working for a user in a session.
type Actor struct {
	Agent   string `json:"app_name"`
	Session named  `json:"session,omitzero"`
	User    named  `json:"user,omitzero"`
}

// ActorOf leaves out a user or a session that is empty.
func ActorOf(agent, user, session string) Actor {
	return Actor{agent, named{UID: session}, named{Name: user}}
}

// Resource is a call's target.
type Resource struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// ResourcesOf is nil if there are no targets.
func ResourcesOf(targets []record.Target) (resources []Resource) {
	for _, target := range targets {
		resources = append(resources, Resource{target.Value, target.Kind})
	}
	return resources
}

type authorization struct {
	Decision schema.Ruling `json:"decision"`
}

// Event is of the class API Activity.
type Event struct {
	Action       *int   `json:"action_id,omitzero"`
	Activity     int    `json:"activity_id"`
	ActivityName string `json:"activity_name"`
	Actor        Actor  `json:"actor"`
	API          struct {
		Operation string `json:"operation"`
	} `json:"api"`
	Authorizations []authorization `json:"authorizations,omitzero"`
	Category       int             `json:"category_uid"`
	Class          int             `json:"class_uid"`
	Disposition    *int            `json:"disposition_id,omitzero"`
	Message        *string         `json:"message,omitzero"`
	Metadata       Metadata        `json:"metadata"`
	Resources      []Resource      `json:"resources,omitzero"`
	Severity       int             `json:"severity_id"`
	Source         named           `json:"src_endpoint"`
	Time           int64           `json:"time"`
	Type           int             `json:"type_uid"`
	Unmapped       any             `json:"unmapped"`
}

// Activity describes a record. The whole of it is under unmapped.
func Activity(r *record.Record, uid string) *Event {
	activity, name, agent := other, string(r.Type), cmp.Or(r.Agent, "whoasked")
	switch isCall := r.Type == schema.Action && r.Verdict != nil; {
	case isCall && slices.Contains(r.Verdict.Effects, schema.EffectDelete):
		activity, name = deletion, "Delete"
	case isCall && slices.Equal(r.Verdict.Effects, []schema.Effect{schema.EffectRead}):
		activity, name = read, "Read"
	}
	event := &Event{
		Category: applicationCategory, Class: apiActivityClass, Activity: activity, ActivityName: name,
		Type: apiActivityClass*100 + activity, Severity: max(r.Severity().Rank(), 1), Time: r.Received.UnixMilli(),
		Actor: ActorOf(agent, cmp.Or(r.By, r.User), r.Session), Source: named{Name: agent},
		Metadata: MetadataOf(uid), Resources: ResourcesOf(r.Targets), Unmapped: r,
	}
	event.API.Operation = cmp.Or(r.Tool, string(r.Type))
	if v := r.Verdict; v != nil {
		action, disposed := disposition(v)
		event.Action, event.Disposition = &action, &disposed
		event.Message, event.Authorizations = &v.Reason, []authorization{{r.Ruling()}}
	}
	return event
}

// disposition calls a call blocked only if its sender waited for the verdict.
func disposition(v *schema.Verdict) (actionID, dispositionID int) {
	switch {
	case cmp.Or(v.WouldBe, v.Verdict) == schema.Allow:
		return ActionAllowed, DispositionAllowed
	case v.Mode != schema.Gated:
		return ActionObserved, DispositionDetected
	case v.Verdict == schema.Hold:
		return ActionUnknown, DispositionDelayed
	}
	return ActionDenied, DispositionBlocked
}
