package webhook

import "github.com/whoasked/whoasked/alerts/internal/alert"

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
	if a.Type == alert.Updated {
		activity, status = update, inProgress
	} else if a.Type.Ends() || a.Type == alert.Restored {
		activity, status = closed, resolved
	}
	info := map[string]any{"uid": a.Key, "title": a.Summary, "desc": a.Description(), "src_url": a.Links.Main(), "types": []alert.Type{a.Type}}
	if a.Rule != "" {
		info["analytic"] = map[string]any{"type_id": ruleAnalytic, "name": a.Rule}
	}
	return map[string]any{
		"category_uid": findingsCategory, "class_uid": detectionClass, "activity_id": activity, "type_uid": detectionClass*100 + activity,
		"severity_id": max(a.Severity.Rank(), 1), "status_id": status, "time": a.Time.UnixMilli(), "message": a.Summary,
		"finding_info": info, "unmapped": a,
		"metadata": map[string]any{"version": "1.8.0", "uid": a.ID, "product": map[string]any{"name": "whoasked", "vendor_name": "whoasked"}},
	}
}
