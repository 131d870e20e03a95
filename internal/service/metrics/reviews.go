package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

type reviews struct {
	answers, compared, tokens *prometheus.CounterVec
	seconds                   prometheus.Histogram
}

func newReviews(with promauto.Factory) reviews {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "whoasked", Name: name, Help: help}, labels)
	}
	m := reviews{
		answers:  counter("reviews_total", "Reviews of holds, by the answer and whether only a person may release.", "answer", "reserved"),
		compared: counter("review_comparisons_total", "Holds that both the model and a person answered.", "answer", "person"),
		tokens:   counter("review_tokens_total", "Tokens that the model's server has reported.", "kind"),
		seconds: with.NewHistogram(prometheus.HistogramOpts{
			Namespace: "whoasked", Name: "review_seconds", Help: "Time that the model took to answer, or to fail.",
			Buckets: prometheus.ExponentialBuckets(0.25, 2, 11),
		}),
	}
	for _, answer := range append([]schema.Answer{record.ReviewFailed}, record.Answers...) {
		m.answers.WithLabelValues(string(answer), "false")
		m.answers.WithLabelValues(string(answer), "true")
	}
	for _, answer := range record.Answers {
		m.compared.WithLabelValues(string(answer), string(schema.Approved))
		m.compared.WithLabelValues(string(answer), string(schema.Denied))
	}
	m.tokens.WithLabelValues("prompt")
	m.tokens.WithLabelValues("completion")
	return m
}

func (m reviews) count(r *record.Record) {
	review := r.Review
	if review.Person != "" && review.Answer != "" {
		m.compared.WithLabelValues(string(review.Answer), string(review.Person)).Inc()
	}
	if r.Type != record.Reviewed {
		return
	}
	m.answers.WithLabelValues(r.Result, strconv.FormatBool(review.Reserved != "")).Inc()
	m.tokens.WithLabelValues("prompt").Add(float64(review.PromptTokens))
	m.tokens.WithLabelValues("completion").Add(float64(review.CompletionTokens))
	if review.Digest != "" {
		m.seconds.Observe(float64(review.Milliseconds) / 1000)
	}
}
