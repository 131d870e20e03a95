// Package ocsf writes records in the Open Cybersecurity Schema Framework, and has the parts that alerts share with them.
package ocsf

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Object is one of OCSF's, ready to be written as JSON.
type Object = map[string]any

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

// Metadata names the product and an event.
func Metadata(uid string) Object {
	return Object{"version": "1.8.0", "uid": uid, "profiles": []string{"security_control"}, "product": Object{"name": "whoasked", "vendor_name": "whoasked"}}
}

// Actor is an agent, working for a user in a session.
func Actor(agent, user, session string) Object {
	actor := Object{"app_name": agent}
	if user != "" {
		actor["user"] = Object{"name": user}
	}
	if session != "" {
		actor["session"] = Object{"uid": session}
	}
	return actor
}

// AddResources lists a call's targets, if it has any.
func AddResources(event Object, targets []record.Target) {
	var resources []Object
	for _, target := range targets {
		resources = append(resources, Object{"name": target.Value, "type": target.Kind})
	}
	if resources != nil {
		event["resources"] = resources
	}
}

// Activity puts a record in the class API Activity. The whole record is under unmapped.
func Activity(r *record.Record, uid string) Object {
	activity, name, agent := other, string(r.Type), cmp.Or(r.Agent, "whoasked")
	switch isCall := r.Type == schema.Action && r.Verdict != nil; {
	case isCall && slices.Contains(r.Verdict.Effects, schema.EffectDelete):
		activity, name = deletion, "Delete"
	case isCall && slices.Equal(r.Verdict.Effects, []schema.Effect{schema.EffectRead}):
		activity, name = read, "Read"
	}
	event := Object{
		"category_uid": applicationCategory, "class_uid": apiActivityClass, "activity_id": activity, "activity_name": name,
		"type_uid": apiActivityClass*100 + activity, "severity_id": max(r.Severity().Rank(), 1), "time": r.Received.UnixMilli(),
		"actor": Actor(agent, cmp.Or(r.By, r.User), r.Session), "src_endpoint": Object{"name": agent},
		"api": Object{"operation": cmp.Or(r.Tool, string(r.Type))}, "metadata": Metadata(uid), "unmapped": r,
	}
	AddResources(event, r.Targets)
	if v := r.Verdict; v != nil {
		event["message"], event["authorizations"] = v.Reason, []Object{{"decision": cmp.Or(v.WouldBe, v.Verdict)}}
		event["action_id"], event["disposition_id"] = disposition(v)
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
