package report

import (
	"fmt"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Review says what a model made of a held call, if there is a review. Its reason comes last, since that is hostile text.
func Review(r *record.Review) string {
	switch {
	case r == nil:
		return ""
	case r.Error != "":
		return fmt.Sprintf("The model %s gave no answer: %s.", r.Model, r.Error)
	case r.Answer == schema.Release && r.Reserved != "":
		return fmt.Sprintf("The model %s says release, but may not, since %s. It wrote: %s", r.Model, r.Reserved, r.Reason)
	}
	return fmt.Sprintf("The model %s says %s. It wrote: %s", r.Model, r.Answer, r.Reason)
}

// Reviews tells an operator whether to trust the reviewer.
type Reviews struct {
	Holds int `json:"holds"`
	// Release counts the calls that it may release, and Reserved those that it would but only a person may.
	Release  int `json:"release"`
	Reserved int `json:"reserved"`
	Unsure   int `json:"unsure"`
	Attack   int `json:"attack"`
	Failed   int `json:"failed"`
	// Compared counts the calls that a person decided, and that the model called a release or an attack.
	Compared      int            `json:"compared"`
	Agreed        int            `json:"agreed"`
	Disagreements []Disagreement `json:"disagreements"`
	// The times are those of the questions that were sent.
	MeanSeconds      float64 `json:"mean_seconds"`
	SlowestSeconds   float64 `json:"slowest_seconds"`
	PromptTokens     int     `json:"prompt_tokens"`
	CompletionTokens int     `json:"completion_tokens"`

	sent      int
	lastError string
}

// Disagreement is a call on which the model and a person differed.
type Disagreement struct {
	Session string         `json:"session"`
	Action  string         `json:"action"`
	Tool    string         `json:"tool"`
	Answer  schema.Answer  `json:"answer"`
	Reason  string         `json:"reason"`
	Person  schema.Outcome `json:"person"`
}

// Add takes a record that has a review.
func (t *Reviews) Add(r *record.Record) {
	review := r.Review
	if agreed, known := review.Agreed(); agreed {
		t.Compared, t.Agreed = t.Compared+1, t.Agreed+1
	} else if known {
		t.Compared++
		t.Disagreements = append(t.Disagreements, Disagreement{r.Session, r.Action, r.Tool, review.Answer, review.Reason, review.Person})
	}
	if r.Type != record.Reviewed {
		return
	}
	switch t.Holds++; {
	case review.Releases():
		t.Release++
	case review.Answer == schema.Release:
		t.Reserved++
	case review.Answer == schema.Unsure:
		t.Unsure++
	case review.Answer == schema.Attack:
		t.Attack++
	default:
		t.Failed, t.lastError = t.Failed+1, review.Error
	}
	t.PromptTokens += review.PromptTokens
	t.CompletionTokens += review.CompletionTokens
	if seconds := float64(review.Milliseconds) / 1000; review.Digest != "" {
		t.sent++
		t.MeanSeconds += (seconds - t.MeanSeconds) / float64(t.sent)
		t.SlowestSeconds = max(t.SlowestSeconds, seconds)
	}
}

// Lines says all of it in sentences that are safe to show.
func (t *Reviews) Lines() []string {
	if t == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("The reviewer would release %d of %s. It called %d an attack, and was unsure of %d.",
		t.Release, Count(t.Holds, "hold"), t.Attack, t.Unsure)}
	if t.Reserved > 0 {
		lines = append(lines, fmt.Sprintf("It also said release to %d that only a person may release.", t.Reserved))
	}
	if t.Failed > 0 {
		lines = append(lines, fmt.Sprintf("It gave no answer to %d. The last error was: %s.", t.Failed, visible.Line(t.lastError)))
	}
	lines = append(lines, fmt.Sprintf("It took %.1f s on average and %.1f s at most, and used %d prompt and %d completion tokens.",
		t.MeanSeconds, t.SlowestSeconds, t.PromptTokens, t.CompletionTokens))
	if t.Compared == 0 {
		return append(lines, "No person decided a call that it called a release or an attack.")
	}
	lines = append(lines, fmt.Sprintf("It agreed with the person on %d of %s.", t.Agreed, Count(t.Compared, "call")))
	for _, d := range t.Disagreements {
		lines = append(lines, visible.Line(fmt.Sprintf("A person %s %s (session %s, call %s), and it said %s: %s",
			d.Person, d.Tool, d.Session, d.Action, d.Answer, d.Reason)))
	}
	return lines
}
