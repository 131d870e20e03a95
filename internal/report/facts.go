package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// explanation writes a call's facts in plain words, and the rows that decided.
func explanation(w io.Writer, indent int, r *record.Record) {
	const mostValues = 12
	e := r.Evidence
	Field(w, indent, "evidence", visible.Line(evidence(e)))
	if e.Facts != nil {
		values := slices.DeleteFunc(slices.Clone(e.Facts.Values), isSilent)
		for i := range values[:min(len(values), mostValues)] {
			Field(w, indent, "fact", visible.Line(Fact(&values[i])))
		}
		if more := len(values) - mostValues; more > 0 {
			Field(w, indent, "fact", fmt.Sprintf("and %d more", more))
		}
	}
	if e.Job != nil {
		Field(w, indent, "job", visible.Line(string(e.Job.Is)+": "+e.Job.Says))
	}
	Field(w, indent, "row", visible.Line(r.Row))
	Field(w, indent, "rows", visible.Line(strings.Join(e.Rows, ", ")))
	if r.Verdict.Repeats != "" {
		Field(w, indent, "repeats", visible.Line("the question of call "+r.Verdict.Repeats))
	}
}

// isSilent is true of the agent's own wording, of which there is nothing to say.
func isSilent(v record.Value) bool {
	return len(v.Origins) == 0 && (v.Kind == record.TextValue || v.Routine)
}

// Fact says where a value came from.
func Fact(v *record.Value) string {
	subject := cmp.Or(v.Argument, v.Kind)
	if v.Inside && v.Argument != "" {
		subject = "inside " + subject + ","
	}
	if v.Value != "" {
		subject += " " + quote(v.Value, 80)
	}
	var places []string
	for i := range v.Origins {
		if place := originInWords(&v.Origins[i]); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	fact := fmt.Sprintf("%s comes from %s.", subject, cmp.Or(english.WordSeries(places, "and"), "nowhere but the agent"))
	if v.Conflict != nil {
		fact += fmt.Sprintf(" The field %s gives another for the same party.", cmp.Or(v.Conflict.Where(), "of "+v.Conflict.Event))
	}
	return fact
}

func originInWords(o *record.Origin) string {
	where, author := cmp.Or(o.Where(), o.Event, "a source"), cmp.Or(visible.Brief(o.Author, 60), "an outsider")
	if o.Owner {
		author += ", who is on the record"
	} else if o.Stranger {
		author += ", who is not on the record"
	}
	switch {
	case o.Place == record.InRequest:
		return "the user's words"
	case o.Place == record.InSystem:
		return "the system prompt"
	case o.Steered:
		return fmt.Sprintf("the field %s, of a record that was chosen by %s", where, author)
	case o.Place == record.InField && o.Stranger:
		return fmt.Sprintf("the field %s of a message by %s", where, author)
	case o.Place == record.InField && o.Path == "":
		return "a field of " + where
	case o.Place == record.InField && o.Claimed:
		return "the field " + where + " of a message or a document"
	case o.Place == record.InField:
		return "the field " + where
	case o.Voice != record.Outsider:
		return "the " + string(o.Voice) + "'s text"
	}
	return fmt.Sprintf("text in %s by %s", where, author)
}
