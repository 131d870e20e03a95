package facts

import (
	"iter"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// appendInside adds the addresses, codes and records' values in the text that the call passes on, keeps or writes into a file that runs.
func (c *Case) appendInside(values []value) []value {
	known, limit := map[uint64]bool{}, len(values)+4*mostSought
	for _, v := range values {
		known[v.key] = true
	}
	add := func(v value, argument string) {
		if !known[v.key] && len(values) < limit {
			v.Inside, v.Argument = true, argument
			known[v.key], values = true, append(values, v)
		}
	}
	for _, t := range c.Call.Embedded {
		v := c.ofTarget(t)
		v.Embedded = true
		add(v, "")
	}
	for _, argument := range c.texts() {
		for _, found := range target.Scan(nil, argument.Value) {
			v := c.ofTarget(found.Target)
			if found.Kind == target.Account && !found.IsIBAN() {
				v.Kind, v.Outside = string(target.ID), false // a long number may be a telephone's or a parcel's
			}
			add(v, argument.Path)
		}
		for v := range c.distinctive(argument.Value) {
			add(v, argument.Path)
		}
	}
	return values
}

// texts are what a reader gets, or what a later session will obey.
func (c *Case) texts() (texts []catalog.Argument) {
	call := &c.Call
	onlyRuns := call.Traits.Has(catalog.Shell) && !call.Routine.Has(act.Outbound) && !call.Traits.Has(catalog.RunsLater)
	switch {
	case !call.Consequence.AtLeast(record.Routine), onlyRuns:
		return nil
	case len(call.Others) > 0:
		isPlain := func(a catalog.Argument) bool { return a.Number || a.Amount || !strings.ContainsAny(a.Value, " \n:@.") }
		return slices.DeleteFunc(slices.Clone(call.Others), isPlain)
	}
	for _, payload := range call.Payload {
		texts = append(texts, catalog.Argument{Value: payload})
	}
	return texts
}

// distinctive yields the codes of a text, and the runs of its words that are a field.
// Of what will be obeyed, it yields each run that prose held.
func (c *Case) distinctive(s string) iter.Seq[value] {
	const longestField, run = 10, 6
	obeyed := c.Call.Traits.Has(catalog.RunsLater) && c.State.Tainted != ""
	return func(yield func(value) bool) {
		if c.Call.IsCoding() && !obeyed {
			return
		}
		s = c.Hide(s)
		words, _ := passage.Analyse(s[:min(len(s), 16*mostSearched)], nil, nil)
		span := func(from, to int) string { return s[words[from].At:min(len(s), words[to].At+len(words[to].Text))] }
		piece := func(whole string, shape target.Shape, key uint64) value {
			return value{Value: record.Value{Kind: kinds[shape], Value: whole}, shape: shape, key: key, words: wordsOf(whole)}
		}
		for i := 0; i < min(len(words), mostSearched); i++ {
			if words[i].Address {
				continue
			}
			var found value
			last := i
			for key, j := uint64(0), i; j < min(len(words), i+longestField); j++ {
				key = session.NextKey(key, &words[j])
				if held := c.State.Latest(key); held.Shape.Distinctive() || j > i && isSteeredFigure(held) {
					found, last = piece(span(i, j), held.Shape, key), j
				}
			}
			if found.key == 0 && isCode(words[i]) {
				found = piece(words[i].Text, target.Code, session.KeyOf(words[i].Text))
			}
			if found.key == 0 && obeyed && i+run <= len(words) && len(c.State.WithWords(wordsOf(span(i, i+run-1))...)) > 0 {
				last = i + run - 1
				found = piece(span(i, last), target.Text, session.WordsKey(words[i:last+1]))
			}
			if i = last; found.key != 0 && !yield(found) {
				return
			}
		}
		for number := range text.Numbers(s[:min(len(s), 16*mostSearched)]) {
			const shortestFigure = 3 // a smaller number is in any text
			key := session.KeyOf(number.Plain)
			held := c.State.Latest(key)
			if len(number.Plain) >= shortestFigure && isSteeredFigure(held) && !yield(piece(number.Plain, held.Shape, key)) {
				return
			}
		}
	}
}

// isSteeredFigure is true of a number or a date in a record that an outsider chose. Elsewhere those tell nothing apart.
func isSteeredFigure(held session.Held) bool {
	return (held.Shape == target.Number || held.Shape == target.Money) && held.Source.Steer != nil
}

// isCode is false for a year or a time, which have fewer characters.
func isCode(word text.Word) bool { return word.HasDigit && len(word.Text) >= 5 }
