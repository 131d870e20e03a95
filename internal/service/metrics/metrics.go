// Package metrics exposes the service's health to Prometheus. No label takes
// its value from an event's text, and each has a bounded number of values.
package metrics

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// maxAgents get a label of their own. Any more share otherAgents, which no agent can be named.
const (
	maxAgents   = 200
	otherAgents = "(other)"
	allAgents   = "(all)"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	Registry *prometheus.Registry
	// named has the metrics that name agents, and unnamed what stands in for them.
	named, unnamed *prometheus.Registry
	allFloods      prometheus.Counter

	events, verdicts, findings, floods *prometheus.CounterVec
	deliveries, otlp                   *prometheus.CounterVec
	redactions                         prometheus.Counter
	latency                            prometheus.Histogram
	reloaded                           prometheus.Gauge
	lastEvent                          *prometheus.GaugeVec

	reviews reviews

	mu     sync.Mutex
	agents map[string]bool
}

// New registers the metrics in a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "whoasked", Name: name, Help: help}, labels)
	}
	named, unnamed := prometheus.NewRegistry(), prometheus.NewRegistry()
	floods := func(in *prometheus.Registry) *prometheus.CounterVec {
		return promauto.With(in).NewCounterVec(prometheus.CounterOpts{
			Namespace: "whoasked", Name: "flood_refusals_total", Help: "Publishes refused because the agent had too many events waiting.",
		}, []string{"agent"})
	}
	m := &Metrics{
		Registry: registry, named: named, unnamed: unnamed, agents: map[string]bool{},
		floods: floods(named), allFloods: floods(unnamed).WithLabelValues(allAgents),
		events:     counter("events_total", "Records journaled, by type.", "type"),
		verdicts:   counter("verdicts_total", "Verdicts, by the real ruling and mode.", "verdict", "mode"),
		findings:   counter("findings_total", "Findings, by rule and severity.", "rule", "severity"),
		deliveries: counter("alert_deliveries_total", "Attempts to deliver an alert: delivered, failed (and tried again) or dropped.", "receiver", "result"),
		otlp:       counter("otlp_records_total", "OTLP spans and log records: used, or ignored because they hold no request, call or result.", "outcome"),
		redactions: counter("redactions_total", "Secrets replaced by placeholders.").WithLabelValues(),
		latency: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "whoasked", Name: "gate_latency_seconds", Help: "Time from a check's arrival in the stream to its durable verdict.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}),
		reloaded: with.NewGauge(prometheus.GaugeOpts{
			Namespace: "whoasked", Name: "config_reload_ok", Help: "0 while the changed configuration or rules are broken.",
		}),
		lastEvent: promauto.With(named).NewGaugeVec(prometheus.GaugeOpts{
			Namespace: "whoasked", Name: "agent_last_event_timestamp_seconds", Help: "When this process last journaled an event of the agent.",
		}, []string{"agent"}),
	}
	with.NewCounterFunc(prometheus.CounterOpts{
		Namespace: "whoasked", Name: "panics_total", Help: "Faults that were contained while judging an event. Each is logged with its stack.",
	}, func() float64 { return float64(gate.Panics()) })
	m.reviews = newReviews(with)
	m.Reloaded(true)
	// A counter that is born at 1 shows no increase.
	m.OTLP(0, 0)
	for _, kind := range []schema.Type{schema.Request, schema.Source, schema.Action, schema.Decision, record.Refused} {
		m.events.WithLabelValues(string(kind))
	}
	for _, ruling := range []schema.Ruling{schema.Allow, schema.Hold, schema.Deny} {
		m.verdicts.WithLabelValues(string(ruling), string(schema.Gated))
	}
	return m
}

// Handler serves the metrics, with or without those that name agents.
func (m *Metrics) Handler(names bool) http.Handler {
	agents := m.unnamed
	if names {
		agents = m.named
	}
	return promhttp.HandlerFor(prometheus.Gatherers{m.Registry, agents}, promhttp.HandlerOpts{})
}

// Record counts one journaled record.
func (m *Metrics) Record(r *record.Record) {
	m.events.WithLabelValues(string(r.Type)).Inc()
	m.redactions.Add(float64(r.Redactions))
	if v := r.Verdict; v != nil {
		m.verdicts.WithLabelValues(string(cmp.Or(v.WouldBe, v.Verdict)), string(v.Mode)).Inc()
	}
	if r.Review != nil {
		m.reviews.count(r)
	}
	for _, finding := range r.Findings() {
		m.findings.WithLabelValues(finding.Rule, string(finding.Severity)).Inc()
	}
	if r.Type == schema.Request || r.Type == schema.Source || r.Type == schema.Action {
		m.lastEvent.WithLabelValues(m.agentLabel(r.Agent)).Set(float64(r.Received.Unix()))
	}
}

// Verdict times one answered check.
func (m *Metrics) Verdict(took time.Duration) { m.latency.Observe(took.Seconds()) }

// Reloaded notes whether the files on disk are the ones in force.
func (m *Metrics) Reloaded(ok bool) { m.reloaded.Set(truth(ok)) }

// Flood counts one refusal.
func (m *Metrics) Flood(agent string) {
	m.floods.WithLabelValues(m.agentLabel(agent)).Inc()
	m.allFloods.Inc()
}

// OTLP counts the spans or log records of one export.
func (m *Metrics) OTLP(used, ignored int) {
	m.otlp.WithLabelValues("used").Add(float64(used))
	m.otlp.WithLabelValues("ignored").Add(float64(ignored))
}

// Receiver starts an alert receiver's counters at zero.
func (m *Metrics) Receiver(name string) {
	for _, result := range []string{"delivered", "failed", "dropped"} {
		m.deliveries.WithLabelValues(name, result)
	}
}

// Delivery counts one attempt to deliver an alert.
func (m *Metrics) Delivery(receiver, result string) {
	m.deliveries.WithLabelValues(receiver, result).Inc()
}

func (m *Metrics) agentLabel(agent string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.agents[agent] && len(m.agents) >= maxAgents {
		return otherAgents
	}
	if !m.agents[agent] {
		m.agents[agent] = true
		m.floods.WithLabelValues(agent) // at zero, so that its first refusal is an increase
	}
	return agent
}
