package otlp

import (
	"slices"

	"github.com/go-json-experiment/json"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// Export is what is kept of one request of an exporter.
type Export struct {
	// Used counts the spans or log records that hold a request, a call or a result, and Ignored the others.
	Used, Ignored int
	// Rejected counts those of the ignored that the exporter is told of.
	Rejected int

	maxPayload int
	spans      []*span
}

// ReadTraces rejects the spans whose events would not fit into maxPayload bytes.
func ReadTraces(traces ptrace.Traces, maxPayload int) *Export {
	e := &Export{maxPayload: maxPayload}
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, raw := range scope.Spans().All() {
				// One that tells nothing can still be the parent of others, or name their conversation.
				if s := readSpan(raw, scope.Scope().Name()); e.count(s) {
					e.spans = append(e.spans, s)
				}
			}
		}
	}
	return e
}

// count reports whether a span is valid.
func (e *Export) count(s *span) bool {
	valid := s.Trace != "" && s.ID != "" && !slices.ContainsFunc(slices.Concat(s.Input, s.Output), e.tooLong)
	if !valid {
		e.Rejected++
	}
	if valid && s.tells() {
		e.Used++
	} else {
		e.Ignored++
	}
	return valid
}

// tooLong leaves room for the rest of an event. Text can be divided into events of the largest size, but arguments cannot.
func (e *Export) tooLong(s step) bool {
	room := min(e.maxPayload, schema.MaxEventBytes) - 8*convert.MaxLabel
	return len(s.Args) > room || len(s.Text) > room && e.maxPayload < schema.MaxEventBytes
}

// Encode returns the export as the translator takes it, or nil if it is empty.
func (e *Export) Encode() ([]byte, error) {
	if len(e.spans) == 0 {
		return nil, nil
	}
	return json.Marshal(e.spans, convert.Lenient)
}
