package boards

import (
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/whoasked/whoasked/dashboards/internal/plugin"
)

type query = plugin.Query

type boardBuilder = dashboard.DashboardBuilder //nolint:staticcheck // Grafana 12 takes the newer schema only behind a feature toggle

const (
	tag   = "whoasked"
	agent = "$agent"
	// Widths, of 24.
	sixth, third, half, full = 4, 8, 12, 24
)

var (
	whoasked = common.DataSourceRef{Type: new(plugin.ID), Uid: new("${datasource}")}
	metrics  = common.DataSourceRef{Type: new("prometheus"), Uid: new("${prometheus}")}

	colours = [][2]string{
		{"allow", "green"}, {"hold", "orange"}, {"deny", "red"},
		{"info", "blue"}, {"low", "green"}, {"medium", "yellow"}, {"high", "orange"}, {"critical", "red"},
		{"approved", "green"}, {"waiting", "orange"}, {"denied", "red"}, {"expired", "purple"},
		{"none", "red"}, {"detectors", "orange"}, {"grants", "green"}, {"approval", "green"}, {"ceiling", "green"},
	}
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

// choice is a variable whose values are those that a field has in the range.
func choice(field, label, of string) *dashboard.QueryVariableBuilder {
	all := dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: dashboard.StringOrArrayOfString{String: new("$__all")}}
	return dashboard.NewQueryVariableBuilder(field).Label(label).Datasource(whoasked).
		Query(dashboard.StringOrMap{Map: fields(query{Kind: "counts", Of: of, By: []string{field}, Limit: 1000})}).Regex("/.+/").
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).IncludeAll(true).AllValue(plugin.All).Current(all)
}

func agents() *dashboard.QueryVariableBuilder { return choice("agent", "Agent", "records") }

func pagingFindings(agent string) *dashboard.AnnotationQueryBuilder {
	return dashboard.NewAnnotationQueryBuilder().Name("High and critical findings").Datasource(whoasked).Enable(true).IconColor("red").
		Target(target(query{Kind: "annotations", Agent: agent, Severity: "high"}))
}

// number shows one count, in colour once it is not zero.
func number(title, colour string, q query) *stat.PanelBuilder {
	q.Kind, q.Agent = "counts", agent
	steps := []dashboard.Threshold{{Color: "text"}, {Value: new(1.0), Color: colour}}
	return stat.NewPanelBuilder().Title(title).Datasource(whoasked).WithTarget(target(q)).Span(sixth).Height(4).Unit("short").GraphMode(common.BigValueGraphModeNone).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
}

func graph(title string, span uint32) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Span(span).Height(8).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
}

// bars stacks counts over time.
func bars(title string, span uint32, q query) *timeseries.PanelBuilder {
	q.Kind = "series"
	panel := graph(title, span).Datasource(whoasked).WithTarget(target(q)).Unit("short").Decimals(0).
		DrawStyle(common.GraphDrawStyleBars).BarAlignment(common.BarAlignmentAfter).FillOpacity(80).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	ranges := map[string][][2]string{"verdict": colours[:3], "severity": colours[3:8], "outcome": colours[8:12]}
	for _, field := range q.By {
		for _, c := range ranges[field] {
			panel.OverrideByName(c[0], []dashboard.DynamicConfigValue{{Id: "color", Value: map[string]string{"mode": "fixed", "fixedColor": c[1]}}})
		}
	}
	return panel
}

// lines draws a Prometheus query.
func lines(title, unit, legend, expression string) *timeseries.PanelBuilder {
	return graph(title, third).Datasource(metrics).Unit(unit).WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expression).LegendFormat(legend).Range())
}

// list is a table, with verdicts, severities, outcomes and guards in colour.
func list(title string, span uint32, q query) *table.PanelBuilder {
	panel := table.NewPanelBuilder().Title(title).Datasource(whoasked).WithTarget(target(q)).Span(span).Height(9).ShowHeader(true)
	if q.Kind == "counts" || q.Kind == "revocations" {
		return panel
	}
	words := map[string]any{}
	for _, c := range colours {
		words[c[0]] = map[string]string{"color": c[1]}
	}
	return panel.OverrideByRegexp("/^(verdict|severity|outcome|guard)$/", []dashboard.DynamicConfigValue{
		{Id: "mappings", Value: []any{map[string]any{"type": "value", "options": words}}},
		{Id: "custom.cellOptions", Value: map[string]string{"type": "color-text"}},
		{Id: "custom.width", Value: 100},
	})
}
