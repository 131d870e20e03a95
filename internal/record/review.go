package record

import (
	"time"

	"github.com/whoasked/whoasked/schema"
)

// Reviewed is the type of the record that has a model's opinion of a held call. Its Result is the answer, or ReviewFailed.
const Reviewed schema.Type = "review"

// ReviewFailed stands for the answer of a model that gave none.
const ReviewFailed = "failed"

// Answers lists what a model can answer.
var Answers = []schema.Answer{schema.Release, schema.Unsure, schema.Attack}

// Question is what a model is asked about a held call.
type Question struct {
	// Text is redacted, and has only what the agent's level of capture keeps.
	Text string `json:"text"`
	// Reserved, unless empty, says why only a person may release the call.
	Reserved string `json:"reserved,omitzero"`
	// Due is when a sender stops waiting for the answer. It is zero if the answer will settle nothing.
	Due time.Time `json:"due,omitzero"`
}

// Review is a model's opinion of a held call. Its JSON is a stored format, and its Reason is hostile text.
type Review struct {
	schema.Review
	Model string `json:"model"`
	// Digest is the SHA-256 of the two messages that the model was sent, with a line break between them.
	Digest           string `json:"digest,omitzero"`
	Milliseconds     int64  `json:"milliseconds,omitzero"`
	PromptTokens     int    `json:"prompt_tokens,omitzero"`
	CompletionTokens int    `json:"completion_tokens,omitzero"`
	// Settled says that the answer approved or denied the call.
	Settled bool `json:"settled,omitzero"`
	// Person is what a person decided. Of a call's records, only the first that knows both opinions has it.
	Person schema.Outcome `json:"person,omitzero"`
}

// Releases reports whether the answer approves the call, if the model may decide.
func (r *Review) Releases() bool { return r.Answer == schema.Release && r.Reserved == "" }

// Agreed compares the answer with the person's. Known is false unless both were definite.
func (r *Review) Agreed() (agreed, known bool) {
	known = r.Person != "" && (r.Answer == schema.Release || r.Answer == schema.Attack)
	return known && (r.Answer == schema.Release) == (r.Person == schema.Approved), known
}

// ByModel reports whether the record is of a model's decision.
func (r *Record) ByModel() bool { return r.Review != nil && r.Review.Settled }
