package boards

import (
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/whoasked/whoasked/dashboards/internal/plugin"
)

type query = plugin.Query

type boardBuilder = dashboard.DashboardBuilder //nolint:staticcheck // Grafana 12 takes the newer schema only behind a feature toggle

const (
	tag   = "whoasked"
	agent = "$agent"
	// Widths, of 24.
	sixth, third, half, full = 4, 8, 12, 24
	// most is the highest limit that a query may have.
	most = 1000
)

var (
	whoasked = common.DataSourceRef{Type: new(plugin.ID), Uid: new("${datasource}")}
	metrics  = common.DataSourceRef{Type: new("prometheus"), Uid: new("${prometheus}")}
)

func fields(q query) (object map[string]any) {
	encoded, _ := json.Marshal(q)
	_ = json.Unmarshal(encoded, &object)
	object["refId"] = "A"
	return object
}

func target(q query) cog.Builder[variants.Dataquery] {
	return variants.NewUnknownDataqueryBuilderFromObject(fields(q))
}

// board starts a dashboard that links to the others, and has a choice of data source.
func board(uid, title string) *boardBuilder {
	empty := dashboard.NewDashboardBuilder("whoasked: " + title) //nolint:staticcheck // see boardBuilder
	return empty.Uid(uid).Tags([]string{tag}).Time("now-24h", "now").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("whoasked").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{tag}).KeepTime(true).IncludeVars(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type(plugin.ID))
}

// searchable adds the variables that chosen reads.
func searchable(b *boardBuilder) *boardBuilder {
	return b.WithVariable(agents()).WithVariable(box("user", "User")).WithVariable(box("tool", "Tool")).
		WithVariable(box("target", "Target").Description("An address, a path, or a domain with its subdomains"))
}

func chosen(q query) query {
	q.Agent, q.User, q.Tool, q.Target = agent, "$user", "$tool", "$target"
	return q
}

// box is a variable to type into, for a field whose values agents make up. Left empty, it matches all.
func box(name, label string) *dashboard.TextBoxVariableBuilder {
	return dashboard.NewTextBoxVariableBuilder(name).Label(label).DefaultValue(dashboard.StringOrMap{String: new("")})
}

// choice is a variable whose values are those that a field has in the whole log.
// If they followed the time range, Grafana would put All in place of a chosen value that is not in the new range.
func choice(field, label, of string) *dashboard.QueryVariableBuilder {
	all := dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: dashboard.StringOrArrayOfString{String: new("$__all")}}
	return dashboard.NewQueryVariableBuilder(field).Label(label).Datasource(whoasked).
		Query(dashboard.StringOrMap{Map: fields(query{Kind: "counts", Of: of, By: []string{field}, Limit: most, AllTime: true})}).Regex("/.+/").
		Refresh(dashboard.VariableRefreshOnDashboardLoad).Sort(dashboard.VariableSortAlphabeticalAsc).IncludeAll(true).AllValue(plugin.All).Current(all)
}

func agents() *dashboard.QueryVariableBuilder { return choice("agent", "Agent", "records") }

func pagingFindings() *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().Name("High and critical findings").Datasource(whoasked).Enable(true).IconColor("red").
		Target(target(chosen(query{Kind: "annotations", Severity: "high"})))
}
