package track

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/internal/report"
)

// Fold lets at most limit alerts through, the worst first, and puts one summary
// in place of the rest. With keepEnds, alerts that resolve something are all kept, and not counted.
func (t *Tracker) Fold(alerts []alert.Alert, limit int, keepEnds bool) []alert.Alert {
	alerts = t.fold(slices.DeleteFunc(alerts, t.belongsToFlood), limit, keepEnds)
	for _, a := range alerts {
		if told := t.Open[a.Key]; told != nil && told.Flood != "" {
			told.Singled = true
		}
	}
	return alerts
}

// belongsToFlood is true of news of a summarised incident, unless it got worse.
func (t *Tracker) belongsToFlood(a alert.Alert) bool {
	incident := t.Open[a.Key]
	return isMinorNews(a) && incident != nil && incident.Flood != "" && !incident.Singled
}

func isMinorNews(a alert.Alert) bool {
	return a.Type == alert.Updated && a.Was == "" || a.Type == alert.Reviewed
}

func (t *Tracker) fold(alerts []alert.Alert, limit int, keepEnds bool) []alert.Alert {
	var candidates []int
	for i, a := range alerts {
		if !keepEnds || !a.Type.Ends() {
			candidates = append(candidates, i)
		}
	}
	if len(candidates) <= limit {
		return alerts
	}
	slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(urgency(alerts[b]), urgency(alerts[a])) })
	var folded, kept []alert.Alert
	isFolded := make([]bool, len(alerts))
	for _, i := range candidates[limit-1:] {
		folded, isFolded[i] = append(folded, alerts[i]), true
	}
	for i, a := range alerts {
		if !isFolded[i] {
			kept = append(kept, a)
		}
	}
	return append(kept, t.summary(folded))
}

func urgency(a alert.Alert) int {
	if a.Type.Ends() || isMinorNews(a) {
		return 0
	}
	return a.Severity.Rank()
}

var nouns = map[alert.Type]string{
	alert.Opened: "new incident", alert.Updated: "update", alert.Closed: "closed incident", alert.Noticed: "minor finding",
	alert.Waiting: "waiting approval", alert.Reviewed: "review", alert.Settled: "ended approval", alert.FloodOver: "ended summary",
}

// summary stands for folded, whose first is the worst.
func (t *Tracker) summary(folded []alert.Alert) alert.Alert {
	first := folded[0]
	flood := alert.Alert{ID: first.ID, Type: alert.Flood, Key: "flood-" + digest(first.ID), Time: first.Time, Severity: first.Severity}
	flood.Links.Findings = t.link("findings", nil)
	kinds, agents, rules := map[string]int{}, map[string]int{}, map[string]int{}
	for _, a := range folded {
		kinds[nouns[a.Type]]++
		agents[a.Agent]++
		rules[a.Rule]++
		if opened := t.Open[a.Key]; opened != nil && (a.Type == alert.Opened || a.Type == alert.Waiting) {
			opened.Flood = flood.Key
		}
	}
	var counts []string
	for _, noun := range commonest(kinds) {
		counts = append(counts, report.Count(kinds[noun], noun))
	}
	flood.Summary = "Too many alerts to send singly: " + strings.Join(counts, ", ")
	flood.Note = fmt.Sprintf("Agents: %s. Rules: %s.", tally(agents), cmp.Or(tally(rules), "none"))
	return flood
}

func commonest(counts map[string]int) []string {
	delete(counts, "")
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

func tally(counts map[string]int) string {
	var parts []string
	for i, name := range commonest(counts) {
		if i == 4 {
			parts = append(parts, fmt.Sprintf("and %d more", len(counts)-i))
			break
		}
		parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}
