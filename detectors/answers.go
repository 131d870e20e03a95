package detectors

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/schema"
)

// questions returns what a call puts to the user: its questions, or its plan.
func questions(args []byte, key string) (asked []string) {
	const most, longest = 8, 16 << 10
	arguments, _ := catalog.Arguments(args) // the gate has checked the syntax
	for _, argument := range arguments {
		if argument.Key == key && len(asked) < most {
			asked = append(asked, text.Cut(argument.Value, longest))
		}
	}
	return asked
}

// hear reads the result of the agent's question or plan tool, which is in the user's voice.
func (e *Engine) hear(s *Session, call *session.Call, result schema.Event) {
	mandate, lex := &s.stored.Mandate, e.book.Lexicon
	fields, _ := catalog.Arguments([]byte(result.Text)) // a result in prose has none
	if !call.Plan {
		for _, each := range answers(call.Questions, result.Text, fields) {
			mandate.Answer(lex, result.ID, each.question, each.answer)
		}
		return
	}
	// The result repeats the plan as the user left it.
	if i := slices.IndexFunc(fields, func(field catalog.Argument) bool { return field.Top == "plan" }); i >= 0 {
		mandate.Approve(lex, result.ID, fields[i].Value)
	} else if slices.ContainsFunc(e.book.Catalog.Listed("plan_approvals"), func(opening string) bool { return strings.HasPrefix(result.Text, opening) }) {
		if _, plan, repeated := strings.Cut(result.Text, "## Approved Plan"); repeated {
			mandate.Approve(lex, result.ID, plan)
		} else {
			mandate.Approve(lex, result.ID, strings.Join(call.Questions, "\n"))
		}
	}
}

type answer struct{ question, answer string }

// answers reads {"answers": {QUESTION: ANSWER}}, where a key may also be an id, or the prose "QUESTION"="ANSWER".
func answers(asked []string, result string, fields []catalog.Argument) (found []answer) {
	for _, field := range fields {
		switch {
		case field.Top != "answers":
		case slices.Contains(asked, field.Key):
			found = append(found, answer{field.Key, field.Value})
		case len(asked) == 1:
			found = append(found, answer{asked[0], field.Value})
		default:
			found = append(found, answer{"", field.Value})
		}
	}
	// The agent wrote the questions, so each is cut out whole before the next is looked for.
	for _, question := range asked {
		if _, rest, ok := strings.Cut(result, `"`+question+`"="`); ok {
			var given string
			given, result, _ = strings.Cut(rest, `"`)
			found = append(found, answer{question, given})
		}
	}
	return found
}
