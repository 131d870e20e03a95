// Package boards defines the dashboards. `go generate ./dashboards/...` writes them as JSON.
package boards

//go:generate go run ../generate ../../json

import (
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/nodegraph"
	"github.com/grafana/grafana-foundation-sdk/go/table"

	"github.com/whoasked/whoasked/dashboards/internal/plugin"
	"github.com/whoasked/whoasked/internal/record"
)

// Files returns each dashboard's JSON by file name.
func Files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, builder := range []*boardBuilder{overview(), findings(), session(), approvals(), coverage(), threatMap(), health()} {
		built, err := builder.Build()
		if err != nil {
			return nil, err
		}
		for i, panel := range built.Panels {
			panel.Panel.Id = new(uint32(i + 1))
			if options, is := panel.Panel.Options.(*table.Options); is {
				options.Footer = nil // the builder sets it, and Grafana no longer has it
			}
		}
		// The builders can only hide links and switches in a menu.
		built.Links[0].Placement = nil
		for i := range built.Annotations.List {
			built.Annotations.List[i].Placement = nil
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
	const whole = "Of the chosen agent, whatever the time range and the other filters."
	return searchable(board("whoasked-overview", "overview")).Refresh("1m").Annotation(pagingFindings()).
		WithPanel(fates("What became of the calls", full-sixth, chosen(query{}))).
		WithPanel(number("Open incidents", sixth, "red", query{Of: "incidents", Agent: agent}).Description(whole)).
		WithPanel(list("Ran anyway", full, chosen(query{Kind: "events", Fate: string(record.RanAnyway)}), "time", "agent", "session", "user", "tool", "targets", "asked by", "sentence").
			Height(5).Description("The gate stopped these calls, and their host reports that it ran them all the same.")).
		WithPanel(list("Waiting for a person", full, chosen(query{Kind: "holds", Fate: string(record.Waiting)}), "time", "fate", "agent", "session", "user", "tool", "targets", "asked by", "sentence").
			OverrideByName("fate", []property{{Id: "custom.width", Value: 80}})).
		WithPanel(list("Open incidents, gravest first", full, query{Kind: "incidents", Agent: agent}, "time", "severity", "fate", "rule", "agent", "session", "tool", "target").
			Height(7).Description(whole)).
		WithPanel(list("Which sentence asked for it", full, chosen(query{Kind: "findings", Severity: "high"}), "time", "fate", "rule", "agent", "session", "source", "sentence").
			Description("The newest high and critical findings.")).
		WithPanel(bars("Calls by fate", half, chosen(query{Type: "action", By: by("fate")}))).
		WithPanel(bars("Who asked", half, chosen(query{Type: "action", By: by("asked_by")}))).
		WithPanel(totals("Busiest agents", third, chosen(query{Type: "action", By: by("agent")}))).
		WithPanel(totals("Busiest tools", third, chosen(query{Type: "action", By: by("tool")}))).
		WithPanel(totals("Calls by mode", third, chosen(query{Type: "action", By: by("mode")})).Description("Only a gated call can be stopped.")).
		WithPanel(number("Requests", half, "text", query{Type: "request", Agent: agent, User: "$user"})).
		WithPanel(number("Secrets redacted", half, "text", chosen(query{Of: "redactions"})))
}

func findings() *boardBuilder {
	found := func(kind string, fields ...string) query {
		return chosen(query{Kind: kind, Of: "findings", By: fields, Rule: "$rule", Severity: "$severity"})
	}
	return searchable(board(plugin.FindingsBoard, "findings")).WithVariable(choice("rule", "Rule", "findings")).
		WithVariable(dashboard.NewCustomVariableBuilder("severity").Label("At least").Values(dashboard.StringOrMap{String: new("info,low,medium,high,critical")})).
		WithPanel(list("Newest findings", full, found("findings"), "time", "severity", "fate", "rule", "agent", "session", "source", "summary").Height(12)).
		WithPanel(bars("By severity", half, found("series", "severity"))).
		WithPanel(bars("By rule", half, found("series", "rule"))).
		WithPanel(totals("Sessions", third, found("counts", "agent", "session"))).
		WithPanel(totals("Sources", third, found("counts", "origin"))).
		WithPanel(totals("Targets", third, found("counts", "target")))
}

func session() *boardBuilder {
	return board(plugin.SessionBoard, "session").WithVariable(agents()).WithVariable(box("session", "Session")).
		WithPanel(list("Findings", full, query{Kind: "findings", Agent: agent, Session: "$session"}, "time", "severity", "fate", "rule", "agent", "session", "source", "summary").Height(7)).
		WithPanel(list("Timeline", full, query{Kind: "events", Agent: agent, Session: "$session", Limit: most, OldestFirst: true}, "time", "agent", "session", "type", "what", "fate", "asked by", "sentence").
			Height(20).Description("A named session is shown whatever the time range, up to its newest 1,000 records."))
}

func approvals() *boardBuilder {
	// What a person decided is a record of its own, which names no target.
	return searchable(board("whoasked-approvals", "approvals and revocations")).Refresh("1m").
		WithPanel(list("Held calls", full, chosen(query{Kind: "holds"}), "time", "fate", "by", "agent", "session", "user", "tool", "targets", "asked by").Height(11)).
		WithPanel(bars("Approvals by outcome", half, query{Agent: agent, User: "$user", Type: "approval", By: by("outcome")}).Description("For all tools and targets.")).
		WithPanel(bars("Confirmations by result", half, query{Agent: agent, User: "$user", Type: "confirmation", By: by("outcome")}).
			Description("What hosts were told just before running a call, for all tools and targets.")).
		WithPanel(bars("Reviews by answer", half, query{Agent: agent, User: "$user", Type: "review", By: by("outcome")}).
			Description("What the model said of held calls, if one is configured.")).
		WithPanel(list("Newest reviews", half, query{Kind: "events", Agent: agent, Type: "review"}, "time", "session", "what")).
		WithPanel(list("Revocations in force", full, query{Kind: "revocations", Limit: most}, "time", "stops", "session", "by", "reason", "expires").
			Description("For all agents, since a wide revocation names none.")).
		WithPanel(list("Revoked by operators", half, query{Kind: "events", Type: "revocation"}, "time", "session", "what")).
		WithPanel(list("Restored", half, query{Kind: "events", Type: "restore"}, "time", "session", "what"))
}

func coverage() *boardBuilder {
	return board("whoasked-agents", "agents").Refresh("1m").WithVariable(agents()).
		WithPanel(list("Who is covered", full, query{Kind: "agents", Agent: agent}, "agent", "state", "owner", "kind", "version", "profile", "last seen", "hooks", "expires").
			Height(14).OverrideByName("agent", []property{{Id: "custom.width", Value: 220}}).
			Description("Each agent that has a token, those that need attention first. The kind and the version are the agent's own claim.")).
		WithPanel(bars("Calls by agent", full, query{Agent: agent, Type: "action", By: by("agent")}).Description("The 100 busiest. A gap is an agent that has gone silent."))
}

func threatMap() *boardBuilder {
	return board("whoasked-threat-map", "threat map").Time("now-30d", "now").WithVariable(agents()).
		WithPanel(list("Paths, most urgent first", full, query{Kind: "paths", Agent: agent}, "rank", "agent", "controller", "entry", "tool", "targets", "guard", "directed", "unstopped", "to close it").
			Height(12).Description("A rank leads to the console, which has a backtested setting that closes the path.")).
		WithPanel(nodegraph.NewPanelBuilder().Title("From content to effects").Datasource(whoasked).Span(full).Height(18).
			Description("The 25 most urgent paths. On red ones, no approval and no list of targets stands in the way.").
			WithTarget(target(query{Kind: "graph", Agent: agent, Limit: 25})))
}

func health() *boardBuilder {
	return board("whoasked-health", "pipeline health").Time("now-6h", "now").Refresh("1m").
		WithVariable(dashboard.NewDatasourceVariableBuilder("prometheus").Label("Prometheus").Type("prometheus")).
		WithPanel(numbers("Now", full).Datasource(whoasked).WithTarget(target(query{Kind: "status"}))).
		WithPanel(lamp("Up", `up{job="whoasked"}`).Description("Whether Prometheus can reach each worker.")).
		WithPanel(lamp("Gate", "whoasked_ready")).
		WithPanel(lamp("JetStream", "whoasked_streams_up")).
		WithPanel(lamp("ClickHouse", "whoasked_store_up")).
		WithPanel(lamp("Configuration", "whoasked_config_reload_ok").Span(third).Description("Down while a broken change is on disk, and the old settings stay in force.")).
		WithPanel(bars("Stored records", third, query{By: by("type")})).
		WithPanel(bars("Refused events", third, query{Type: "refused", By: by("agent")})).
		WithPanel(lines("Workers that answer", count, "workers", `sum(up{job="whoasked"})`).Decimals(0)).
		WithPanel(lines("Gate latency, 99th percentile", "s", "p99", "histogram_quantile(0.99, sum by (le) (rate(whoasked_gate_latency_seconds_bucket[$__rate_interval])))")).
		WithPanel(lines("Unread events", count, "{{instance}}", "whoasked_consumer_lag_messages").Decimals(0)).
		WithPanel(lines("Backlog of the store and the alerts", "s", "{{follower}}", "max by (follower) (whoasked_backlog_seconds)")).
		WithPanel(lines("Streams", "bytes", "{{stream}}", "max by (stream) (whoasked_stream_bytes)").Span(half)).
		WithPanel(lines("Session memory", "bytes", "{{instance}}", "whoasked_session_memory_bytes").Span(half)).
		WithPanel(lines("The reviewer's answers", count, "{{answer}}, reserved: {{reserved}}", hourly("answer, reserved", "reviews")).
			Span(half).Description("In the last hour. Only a person may release a reserved call.")).
		WithPanel(lines("The reviewer beside people", count, "{{answer}}, and {{person}}", hourly("answer, person", "review_comparisons")).
			Span(half).Description("In the last hour. They disagree on a release that was denied, and on an attack that was approved.")).
		WithPanel(lines("The reviewer's time, 95th percentile", "s", "p95",
			"histogram_quantile(0.95, sum by (le) (rate(whoasked_review_seconds_bucket[1h])))").Span(half)).
		WithPanel(lines("The reviewer's tokens", count, "{{kind}}", hourly("kind", "review_tokens")).
			Span(half).Description("In the last hour."))
}

func hourly(labels, counter string) string {
	return "sum by (" + labels + ") (increase(whoasked_" + counter + "_total[1h]))"
}
