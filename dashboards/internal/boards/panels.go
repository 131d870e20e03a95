package boards

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// count is the unit that shows every digit. Grafana's usual one would round 1,499 to 1 K.
const count = "locale"

// numbers shows each number of its query, side by side.
func numbers(title string, span uint32) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Span(span).Height(4).GraphMode(common.BigValueGraphModeNone).Orientation(common.VizOrientationVertical).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).Thresholds(unlessZero("text"))
}

func number(title string, span uint32, colour string, q query) *stat.PanelBuilder {
	q.Kind = "counts"
	return numbers(title, span).Datasource(whoasked).WithTarget(target(q)).Unit(count).Thresholds(unlessZero(colour))
}

func fates(title string, span uint32, q query) *stat.PanelBuilder {
	q.Kind = "fates"
	panel := numbers(title, span).Datasource(whoasked).WithTarget(target(q)).Unit(count).
		Description("A call that was only observed or reported would have been stopped, until its host says that it ran unchecked.")
	for _, fate := range wordsOf("fate") {
		steps, _ := unlessZero(colours["fate"][fate]).Build()
		panel.OverrideByName(fate, []property{{Id: "thresholds", Value: steps}})
	}
	return panel
}

// lamp shows whether a Prometheus gauge is 1 now, for each worker.
func lamp(title, expression string) *stat.PanelBuilder {
	return numbers(title, sixth).Datasource(metrics).NoValue("unknown").
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expression).LegendFormat("{{instance}}").Instant()).
		Mappings(mapped(map[string]dashboard.ValueMappingResult{"0": {Text: new("down"), Color: new("red")}, "1": {Text: new("up"), Color: new("green")}}))
}

func graph(title string, span uint32) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Span(span).Height(8).Min(0).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

// bars stacks counts over time, split by one field.
func bars(title string, span uint32, q query) *timeseries.PanelBuilder {
	q.Kind = "series"
	panel := graph(title, span).Datasource(whoasked).WithTarget(target(q)).Unit(count).Decimals(0).NoValue("None").
		DrawStyle(common.GraphDrawStyleBars).BarAlignment(common.BarAlignmentAfter).FillOpacity(80).LineWidth(1).ShowPoints(common.VisibilityModeNever).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	for _, word := range wordsOf(q.By[0]) {
		panel.OverrideByName(word, []property{{Id: "color", Value: map[string]string{"mode": "fixed", "fixedColor": colours[q.By[0]][word]}}})
	}
	return panel
}

// lines draws a Prometheus query.
func lines(title, unit, legend, expression string) *timeseries.PanelBuilder {
	return graph(title, third).Datasource(metrics).Unit(unit).WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(expression).LegendFormat(legend).Range())
}

// widths are those of columns, in pixels. A table's last column, and those not named here, share what is left.
var widths = map[string]int{
	"time": 165, "last seen": 165, "severity": 80, "fate": 195, "rule": 175, "agent": 110, "session": 160, "user": 90, "type": 105, "tool": 120,
	"target": 210, "targets": 210, "source": 200, "asked by": 150, "rank": 55, "controller": 95, "entry": 110, "guard": 90, "directed": 80, "unstopped": 95,
	"state": 130, "version": 110, "profile": 100, "hooks": 100,
}

// list is a table of some of a query's columns. The others are only hidden, and can be downloaded.
// Text wraps. A word that is longer than its column cannot, so each cell can also be opened.
func list(title string, span uint32, q query, columns ...string) *table.PanelBuilder {
	panel := table.NewPanelBuilder().Title(title).Datasource(whoasked).WithTarget(target(q)).Span(span).Height(9).
		WithOverride(dashboard.MatcherConfig{Id: "byNames", Options: map[string]any{"mode": "exclude", "names": columns}}, []property{{Id: "custom.hideFrom.viz", Value: true}}).
		WithOverride(dashboard.MatcherConfig{Id: "byType", Options: "time"}, []property{{Id: "unit", Value: "dateTimeAsIso"}}).
		WithOverride(dashboard.MatcherConfig{Id: "byType", Options: "string"}, []property{{Id: "custom.wrapText", Value: true}, {Id: "custom.inspect", Value: true}})
	for i, name := range columns {
		var properties []property
		if widths[name] > 0 && i < len(columns)-1 && q.Kind != "counts" {
			properties = append(properties, property{Id: "custom.width", Value: widths[name]})
		}
		words := map[string]dashboard.ValueMappingResult{}
		for word, colour := range colours[name] {
			words[word] = dashboard.ValueMappingResult{Color: &colour}
		}
		if len(words) > 0 {
			properties = append(properties, property{Id: "mappings", Value: mapped(words)}, property{Id: "custom.cellOptions", Value: map[string]string{"type": "color-text"}})
		}
		if properties != nil {
			panel.OverrideByName(name, properties)
		}
	}
	return panel
}

// totals is a table of the largest counts of calls or findings.
func totals(title string, span uint32, q query) *table.PanelBuilder {
	q.Kind = "counts"
	number := cmp.Or(q.Of, "records")
	return list(title, span, q, append(q.By, number)...).Mappings(mapped(map[string]dashboard.ValueMappingResult{"": {Text: new("(none)")}})).
		OverrideByName(number, []property{{Id: "custom.width", Value: 90}, {Id: "unit", Value: count}, {Id: "displayName", Value: cmp.Or(q.Of, "calls")}})
}
