package otlp

import (
	"cmp"
	"slices"
	"time"

	"github.com/whoasked/whoasked/schema"
)

// trace holds the spans that wait.
type trace struct {
	Spans map[string]*span `json:"spans"`
	Since time.Time        `json:"since"`
	Bytes int              `json:"bytes"`
}

// conversation is that of the earliest span that names one.
func (t *trace) conversation() string {
	var first *span
	for _, s := range t.Spans {
		if s.Conversation != "" && (first == nil || byStart(s, first) < 0) {
			first = s
		}
	}
	return cmp.Or(first, &span{}).Conversation
}

// told returns the spans that have something to tell, in order. Under a tool or a second
// agent, the user's role is played by a model, whose words grant nothing.
func (t *trace) told() (spans []*span) {
	for _, s := range t.Spans {
		if s.tells() {
			spans = append(spans, s)
		}
	}
	slices.SortFunc(spans, byStart)
	const deepest = 256 // parents can form a ring
	for _, s := range spans {
		agents, underTool := 0, false
		for above, depth := s, 0; above != nil && depth < deepest; above, depth = t.Spans[above.Parent], depth+1 {
			if above.Kind == agentSpan && len(above.Input) > 0 {
				agents++
			}
			underTool = underTool || above.Kind == toolSpan
			s.User = cmp.Or(s.User, above.User)
		}
		for i := range s.Input {
			if step := &s.Input[i]; step.isRequest() && (underTool || agents > 1) {
				step.Kind, step.Role = schema.Message, "assistant"
			}
		}
	}
	return spans
}
