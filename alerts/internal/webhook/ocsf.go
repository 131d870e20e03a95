package webhook

import (
	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/report/ocsf"
	"github.com/whoasked/whoasked/schema"
)

const (
	findingsCategory = 2
	detectionClass   = 2004
	ruleAnalytic     = 1

	create, update, closed      = 1, 2, 3 // activity_id
	fresh, inProgress, resolved = 1, 2, 4 // status_id
)

// detectionFinding puts an alert in OCSF's class 2004. The whole alert is under unmapped.
func detectionFinding(a *alert.Alert) map[string]any {
	activity, status := create, fresh
	if a.Type == alert.Updated || a.Type == alert.Reviewed {
		activity, status = update, inProgress
	} else if a.Type.Ends() || a.Type == alert.Restored {
		activity, status = closed, resolved
	}
	info := map[string]any{"uid": a.Key, "title": a.Summary, "desc": a.Description(), "src_url": a.Links.Main(), "types": []alert.Type{a.Type}}
	if a.Rule != "" {
		info["analytic"] = map[string]any{"type_id": ruleAnalytic, "name": a.Rule}
	}
	finding := map[string]any{
		"category_uid": findingsCategory, "class_uid": detectionClass, "activity_id": activity, "type_uid": detectionClass*100 + activity,
		"severity_id": max(a.Severity.Rank(), 1), "status_id": status, "time": a.Time.UnixMilli(), "message": a.Summary,
		"finding_info": info, "unmapped": a,
		"metadata": ocsf.MetadataOf(a.ID),
	}
	finding["action_id"], finding["disposition_id"] = disposition(a)
	if a.Verdict != "" {
		finding["authorizations"] = []any{map[string]any{"decision": a.Verdict}}
	}
	if a.Agent != "" {
		finding["evidences"] = []any{evidence(a)}
	}
	if len(a.Targets) > 0 {
		finding["resources"] = ocsf.ResourcesOf(a.Targets)
	}
	return finding
}

// evidence says who made which call.
func evidence(a *alert.Alert) map[string]any {
	actor := ocsf.ActorOf(a.Agent, a.User, a.Session)
	if a.Tool == "" {
		return map[string]any{"actor": actor}
	}
	return map[string]any{"actor": actor, "api": map[string]any{"operation": a.Tool}}
}

// disposition goes by what became of the call, so one that was denied and ran is not called blocked.
func disposition(a *alert.Alert) (actionID, dispositionID int) {
	switch {
	case a.State == "":
		return ocsf.ActionUnknown, ocsf.DispositionUnknown
	case a.State == alert.Stopped:
		return ocsf.ActionDenied, ocsf.DispositionBlocked
	case a.State == alert.Held:
		return ocsf.ActionUnknown, ocsf.DispositionDelayed
	case a.Outcome == schema.Approved:
		return ocsf.ActionAllowed, ocsf.DispositionApproved
	case a.Verdict == schema.Allow:
		return ocsf.ActionAllowed, ocsf.DispositionAllowed
	}
	return ocsf.ActionObserved, ocsf.DispositionDetected
}
