// Package boards defines the dashboards. `go generate ./dashboards/...` writes them as JSON.
package boards

//go:generate go run ../generate ../../json

import (
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/logs"
	"github.com/grafana/grafana-foundation-sdk/go/nodegraph"
	"github.com/grafana/grafana-foundation-sdk/go/stat"

	"github.com/whoasked/whoasked/dashboards/internal/plugin"
)

// Files returns each dashboard's JSON by file name.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, builder := range []*boardBuilder{overview(), findings(), session(), approvals(), threatMap(), health()} {
		built, err := builder.Build()
		if err != nil {
			return nil, err
		}
		for i, panel := range built.Panels {
			panel.Panel.Id = new(uint32(i + 1))
		}
		encoded, err := json.MarshalIndent(built, "", "  ")
		if err != nil {
			return nil, err
		}
		files[*built.Uid+".json"] = append(encoded, '\n')
	}
	return files, nil
}

func by(fields ...string) []string { return fields }

func overview() *boardBuilder {
	return board("whoasked-overview", "overview").Refresh("1m").WithVariable(agents()).Annotation(pagingFindings(agent)).
		WithPanel(number("Requests", "text", query{Type: "request"})).
		WithPanel(number("Actions", "text", query{Type: "action"})).
		WithPanel(number("Held", "orange", query{Type: "action", Verdict: "hold"})).
		WithPanel(number("Denied", "red", query{Type: "action", Verdict: "deny"})).
		WithPanel(number("High and critical findings", "red", query{Of: "findings", Severity: "high"})).
		WithPanel(number("Secrets redacted", "text", query{Of: "redactions"})).
		WithPanel(list("Open incidents", full, query{Kind: "incidents", Agent: agent})).
		WithPanel(bars("Actions by verdict", half, query{Agent: agent, Type: "action", By: by("verdict")}).
			Description("The real ruling, also where the call was only observed or reported.")).
		WithPanel(bars("Who asked", half, query{Agent: agent, Type: "action", By: by("asked_by")})).
		WithPanel(list("Busiest agents", third, query{Kind: "counts", Agent: agent, Type: "action", By: by("agent")})).
		WithPanel(list("Most denied tools", third, query{Kind: "counts", Agent: agent, Type: "action", Verdict: "deny", By: by("tool")})).
		WithPanel(list("Actions by mode", third, query{Kind: "counts", Agent: agent, Type: "action", By: by("mode")}).
			Description("Only a gated call can be stopped."))
}

func findings() *boardBuilder {
	chosen := func(kind string, fields ...string) query {
		return query{Kind: kind, Of: "findings", By: fields, Agent: agent, Rule: "$rule", Severity: "$severity"}
	}
	return board("whoasked-findings", "findings").WithVariable(agents()).WithVariable(choice("rule", "Rule", "findings")).
		WithVariable(dashboard.NewCustomVariableBuilder("severity").Label("At least").Values(dashboard.StringOrMap{String: new("info,low,medium,high,critical")})).
		WithPanel(bars("By severity", half, chosen("series", "severity"))).
		WithPanel(bars("By rule", half, chosen("series", "rule"))).
		WithPanel(list("Newest findings", full, chosen("findings")).Height(12)).
		WithPanel(list("Sessions", third, chosen("counts", "agent", "session"))).
		WithPanel(list("Sources", third, chosen("counts", "origin"))).
		WithPanel(list("Targets", third, chosen("counts", "target")))
}

func session() *boardBuilder {
	chosen := func(kind, recordType string, limit int) query {
		return query{Kind: kind, Agent: agent, Session: "$session", Type: recordType, Limit: limit}
	}
	return board(plugin.SessionBoard, "session").WithVariable(agents()).
		WithVariable(dashboard.NewTextBoxVariableBuilder("session").Label("Session").DefaultValue(dashboard.StringOrMap{String: new("")})).
		WithPanel(logs.NewPanelBuilder().Title("Timeline").Datasource(whoasked).WithTarget(target(chosen("logs", "", 1000))).Span(full).Height(14).
			Description("A named session is shown whatever the time range, up to its newest 1,000 records.").
			ShowTime(true).WrapLogMessage(true).EnableLogDetails(true).SortOrder(common.LogsSortOrderAscending).DedupStrategy(common.LogsDedupStrategyNone)).
		WithPanel(list("Findings", full, chosen("findings", "", 0))).
		WithPanel(list("Actions", full, chosen("events", "action", 0)))
}

func approvals() *boardBuilder {
	return board("whoasked-approvals", "approvals and revocations").Refresh("1m").WithVariable(agents()).
		WithPanel(list("Held calls", full, query{Kind: "holds", Agent: agent})).
		WithPanel(bars("Approvals by outcome", half, query{Agent: agent, Type: "approval", By: by("outcome")})).
		WithPanel(bars("Confirmations by result", half, query{Agent: agent, Type: "confirmation", By: by("outcome")}).
			Description("What hosts were told just before running a call.")).
		WithPanel(list("Revocations in force", full, query{Kind: "revocations"}).Description("For all agents, since a wide revocation names none.")).
		WithPanel(list("Revoked by operators", half, query{Kind: "events", Type: "revocation"})).
		WithPanel(list("Restored", half, query{Kind: "events", Type: "restore"}))
}

func threatMap() *boardBuilder {
	return board("whoasked-threat-map", "threat map").Time("now-30d", "now").WithVariable(agents()).
		WithPanel(nodegraph.NewPanelBuilder().Title("From content to effects").Datasource(whoasked).Span(full).Height(18).
			Description("The 25 most urgent paths. On red ones, no approval and no list of targets stands in the way.").
			WithTarget(target(query{Kind: "graph", Agent: agent, Limit: 25}))).
		WithPanel(list("Paths, most urgent first", full, query{Kind: "paths", Agent: agent}).Height(14))
}

func health() *boardBuilder {
	return board("whoasked-health", "pipeline health").Time("now-6h", "now").Refresh("1m").
		WithVariable(dashboard.NewDatasourceVariableBuilder("prometheus").Label("Prometheus").Type("prometheus")).
		WithPanel(stat.NewPanelBuilder().Title("Now").Datasource(whoasked).WithTarget(target(query{Kind: "status"})).Span(full).Height(4).
			ColorMode(common.BigValueColorModeNone).GraphMode(common.BigValueGraphModeNone)).
		WithPanel(bars("Stored records", third, query{By: by("type")})).
		WithPanel(bars("Records by agent", third, query{By: by("agent")}).Description("A gap is an agent that has gone silent.")).
		WithPanel(bars("Refused events", third, query{Type: "refused", By: by("agent")})).
		WithPanel(lines("Gate latency, 99th percentile", "s", "p99", "histogram_quantile(0.99, sum by (le) (rate(whoasked_gate_latency_seconds_bucket[$__rate_interval])))")).
		WithPanel(lines("Unread events", "short", "{{instance}}", "whoasked_consumer_lag_messages")).
		WithPanel(lines("Backlog of the store and the alerts", "s", "{{follower}}", "max by (follower) (whoasked_backlog_seconds)")).
		WithPanel(lines("Streams", "bytes", "{{stream}}", "max by (stream) (whoasked_stream_bytes)")).
		WithPanel(lines("Session memory", "bytes", "{{instance}}", "whoasked_session_memory_bytes")).
		WithPanel(lines("Up", "bool", "{{__name__}} {{instance}}", `{__name__=~"whoasked_(ready|streams_up|store_up|config_reload_ok)"}`))
}
