package detectors

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// Question is what a person is asked about a held call. Its text is redacted.
type Question struct {
	// Asks is the same for the same tool or programs, rows and destinations. Carries is what goes with the call: files, ids and private text.
	Asks, Carries string
	// Follows is the earlier stop that is the only reason for this one.
	Follows string
}

// classifyHold says who but a person, asked about this very call, may release it.
func (r *review) classifyHold() {
	if r.Ruling != schema.Hold || r.Evidence == nil || r.Evidence.Facts == nil {
		return
	}
	var rows []string
	r.Doubt = !r.needsPerson()
	for _, alarm := range r.Alarms {
		row := policy.Find(alarm.Row)
		if row == nil { // an operator's rule, or the strict profile
			r.Doubt = false
			return
		}
		if r.Doubt = r.Doubt && row.Doubt; row.Rule != policy.Retry && !slices.Contains(rows, row.Name) {
			rows = append(rows, row.Name)
		}
	}
	switch {
	case r.in.Strict:
	case len(rows) == 0:
		r.Question = &Question{Follows: r.Evidence.Retries}
	case r.mayBeAskedOnce():
		r.Question = r.question(rows)
	}
}

// mayBeAskedOnce is false for a call that pays, grants access, destroys or has a secret, and for one of which too little is known.
func (r *review) mayBeAskedOnce() bool {
	e, call := r.Evidence, &r.Evidence.Facts.Call
	// To clear a scratch folder on the way destroys nothing, and to change an account decides where money goes.
	final := call.Needs.Has(act.Pay|act.Buy|act.Grant|act.Delete) || slices.ContainsFunc(e.Parts, func(p record.Part) bool { return p.Kind == "account" })
	return !final && e.Secret == "" && !e.Forgotten && !call.Has(record.ErasesWork, record.OpensCredentials, record.TouchesGuard, record.Unreadable)
}

func (r *review) question(rows []string) *Question {
	f := r.Evidence.Facts
	asks := slices.Concat([]string{r.in.Redacted.Tool, string(f.Call.Consequence)}, f.Call.Programs, rows)
	var carries []string
	if private := r.Evidence.Private; private != "" {
		carries = append(carries, private)
	}
	for i := range f.Values {
		v := &f.Values[i]
		byOutsider := policy.Supplier(v) == record.Outsider
		switch {
		case v.Target && v.IsWeb():
			page, _, _ := strings.Cut(v.Value, "?")
			asks = append(asks, page)
		case v.Target && (v.IsAddress() || v.Kind == "user" || v.Kind == "channel"):
			asks = append(asks, v.Value)
		case v.Kind == record.CommandValue && byOutsider:
			asks = append(asks, r.AskedBy.Excerpt) // only its program is kept, so its order stands for it
		case v.Target && (!v.Routine || f.Call.Acts.Has(act.Outbound)), v.Identifies() && (byOutsider || !v.Inside), byOutsider && !v.Inside, v.Conflict != nil:
			carries = append(carries, v.Value)
		}
	}
	joined := func(words []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), "\x00")
	}
	return &Question{Asks: joined(asks), Carries: joined(carries)}
}
