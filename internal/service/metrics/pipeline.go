package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/whoasked/whoasked/internal/record"
)

// Pipeline is what the gauges are read from.
type Pipeline interface {
	Status(context.Context) (record.Status, error)
	Ready() error
}

// Watch adds the gauges that are read from the pipeline and the store at each scrape.
func (m *Metrics) Watch(pipe Pipeline, pingStore func(context.Context) error) {
	m.Registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		gauge := func(name, help string, value float64, labels ...string) {
			var names, values []string
			if len(labels) > 0 {
				names, values = labels[:1], labels[1:]
			}
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("whoasked_"+name, help, names, nil), prometheus.GaugeValue, value, values...)
		}
		status, err := pipe.Status(ctx)
		gauge("ready", "1 if this process can take events and answer checks.", truth(pipe.Ready() == nil))
		gauge("streams_up", "1 if JetStream answers.", truth(err == nil))
		gauge("store_up", "1 if ClickHouse answers.", truth(pingStore(ctx) == nil))
		gauge("workers", "Processes that share the partitions.", float64(status.Workers))
		gauge("partitions", "Partitions that this process works on, of 16.", float64(status.Partitions))
		gauge("stuck_partitions", "Partitions of this process whose next event has waited for over 30 seconds.", float64(status.Stuck))
		gauge("sessions", "Sessions that this process's partitions know of.", float64(status.Sessions))
		gauge("session_memory_bytes", "Estimated size of the sessions in memory.", float64(status.SessionBytes))
		gauge("consumer_lag_messages", "EVENTS messages that this process's partitions have yet to read.", float64(status.Lag))
		gauge("stream_bytes", "Size of a stream.", float64(status.EventsBytes), "stream", "EVENTS")
		gauge("stream_bytes", "Size of a stream.", float64(status.JournalBytes), "stream", "JOURNAL")
		for name, backlog := range status.Followers {
			gauge("backlog_commits", "Journal commits that the store or an alert receiver has yet to deal with.", float64(backlog.Commits), "follower", name)
			gauge("backlog_seconds", "Age of the oldest such commit.", backlog.Seconds, "follower", name)
		}
	}))
}

// Limits publishes the sizes at which the streams are full.
func (m *Metrics) Limits(events, journal int64) {
	limit := promauto.With(m.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Namespace: "whoasked", Name: "stream_limit_bytes", Help: "Size at which a stream is full.",
	}, []string{"stream"})
	limit.WithLabelValues("EVENTS").Set(float64(events))
	limit.WithLabelValues("JOURNAL").Set(float64(journal))
}

func truth(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
