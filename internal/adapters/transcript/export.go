package transcript

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// exports reads what `whoasked export` writes. It checks no signature.
type exports struct{ *file }

func (exports) finish() {}

func (e exports) read(v value) bool {
	if v.Text("format") != "whoasked-export-1" {
		return false
	}
	var export struct {
		Content struct {
			Rows []struct {
				Record record.Record `json:"record"`
			} `json:"rows"`
		} `json:"content"`
	}
	if json.Unmarshal(v.data, &export, convert.Lenient) != nil {
		e.fail(errors.New("the export is damaged"))
		return true
	}
	// Unless capture was full, the passages that verdicts cite are all that is left of a source.
	cited := map[string][]string{}
	for _, row := range export.Content.Rows {
		if verdict := row.Record.Verdict; verdict != nil && !slices.Contains(cited[verdict.AskedBy.Event], verdict.AskedBy.Excerpt) {
			cited[verdict.AskedBy.Event] = append(cited[verdict.AskedBy.Event], verdict.AskedBy.Excerpt)
		}
	}
	for _, row := range export.Content.Rows {
		event := row.Record.Event
		switch event.Type {
		case schema.Source:
			event.Text = cmp.Or(event.Text, strings.Join(cited[event.ID], "\n\n"))
		case schema.Action:
			if event.Args == nil {
				event.Args = []byte("{}")
			}
		case schema.Request, schema.Decision, schema.Message, schema.Plan:
		default:
			continue // the service's own record
		}
		event.Observe = false
		e.send(Item{Event: event})
	}
	return true
}
