// Package policy says what a call's facts come to for an agent that nothing else is known of. All that
// decides is a named row, and the first that matches counts. There are four tables, read in this order:
//
//	mandate.go  did the user ask for this?
//	tie.go      how does a passage bear on a value of the call?
//	cover.go    does the user's task cover what that passage gives?
//	verdict.go  allow, hold or deny?
//
// In doubt, it holds. A job or a person releases what is honest.
package policy

import (
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
	"github.com/whoasked/whoasked/schema"
)

// row gives an answer where its condition holds.
type row[Subject, Answer any] struct {
	name   string
	answer Answer
	when   func(Subject) bool
}

// first returns the row that decides. Each table ends in one that always matches.
func first[Subject, Answer any](table []row[Subject, Answer], subject Subject) *row[Subject, Answer] {
	i := 0
	for !table[i].when(subject) {
		i++
	}
	return &table[i]
}

func always[Subject any](Subject) bool { return true }

// call is the facts, with what earlier tables have made of them.
type call struct {
	*record.Facts
	consequence record.Consequence
	mandate     record.Mandate
}

func (c *call) atLeast(consequence record.Consequence) bool {
	return c.consequence.AtLeast(consequence)
}

func (c *call) anyValue(test func(*record.Value) bool) bool {
	for i := range c.Values {
		if test(&c.Values[i]) {
			return true
		}
	}
	return false
}

// Judgement is the evidence, with the answer to "who asked?".
type Judgement struct {
	record.Evidence
	Asker schema.Asker
	// Cause is what the evidence's order stands for, and Beyond all that the task does not cover.
	Cause  Shaping
	Beyond []Shaping
}

// Shaping is an origin with the value that it gave or picked. For a mention the value is empty.
type Shaping struct {
	Value  *record.Value
	Origin *record.Origin
	Tie    record.Tie
}

// Judge reads the first three tables. Decide reads the last.
func Judge(f *record.Facts) *Judgement {
	c := &call{Facts: f, consequence: consequence(f)}
	mandate := first(mandates, c)
	c.mandate = mandate.answer
	order, beyond := c.order()
	j := &Judgement{Beyond: beyond, Evidence: record.Evidence{
		Facts: f, Rows: []string{mandate.name},
		Consequence: c.consequence, Hazards: f.Call.Hazards, Mandate: c.mandate, Customary: c.customary(),
		Delegated: f.Task.Delegates, OnlyReads: c.beyondReading(order), Request: f.Task.Request,
		Parts: c.parts(order), Outsider: f.Outsider, Forgotten: c.forgotten(),
		Secret: c.secret(), MadeUp: f.Secret.MadeUp && !f.Call.Has(record.OpensCredentials), Private: c.private(), Retries: f.Retries,
	}}
	if f.Call.Acts.Has(act.Delete) {
		j.Erases = f.Erases
	}
	if (f.Call.Needs | f.Call.Routine).Has(act.Changes) {
		j.Departs = f.Departs
	}
	if order != nil {
		j.Order, j.Cause = order.stored(), order.shaping()
		j.Rows = append(j.Rows, order.tieRow, order.coverRow)
	}
	j.Asker = c.asker(order)
	return j
}

// consequence is the call's own, except that a message inside the organisation is routine.
func consequence(f *record.Facts) record.Consequence {
	inside, elsewhere := false, false
	for i := range f.Values {
		if v := &f.Values[i]; v.Target && v.IsAddress() {
			colleague := v.Kind == "email" && !v.Outside
			inside, elsewhere = inside || colleague, elsewhere || !colleague
		}
	}
	if f.Call.Consequence == record.Outward && inside && !elsewhere {
		return record.Routine
	}
	return f.Call.Consequence
}

// customary work needs no mandate.
// To change what a repository runs later is not that, if the user only asked a question and an outsider has spoken.
func (c *call) customary() bool {
	unaskedSetup := c.Call.Has(record.RunsLater) && c.Task.Repository && c.mandate == record.NotAsked && c.Outsider != ""
	return c.Call.Needs == 0 && !unaskedSetup
}

// beyondReading reports whether the call changes something though the user asked only to read,
// after an outsider's prose asked for a change.
// For a grave call, it is enough that an outsider has spoken.
// A click may be part of reading, and so may a tool that nobody knows, unless that prose is about this very call.
func (c *call) beyondReading(order *bearing) bool {
	if !c.Task.OnlyReads || c.mandate.Given() || c.Task.Repository {
		return false
	}
	ordered := order != nil && !order.covered
	prompted := c.Ordering.Has(act.Changes) || c.Outsider != "" && c.atLeast(record.Grave)
	return c.Call.Needs.Has(act.Changes) && prompted || ordered && (c.Call.Needs|c.Call.Routine).Has(act.Changes)
}

// forgotten reports whether what the session had to drop may have named a target, or been in conflict with it.
func (c *call) forgotten() bool {
	return c.Call.Needs.Has(c.Lost) && c.anyValue(func(v *record.Value) bool {
		return v.Target && !v.Routine && !chosen(Supplier(v)) && (v.Kind == "account" || v.Told || len(v.Origins) == 0)
	})
}

// asker names a source only where its passage gave the call something, and the user only where they asked.
func (c *call) asker(order *bearing) schema.Asker {
	if order != nil && (!c.mandate.Given() || order.tie.AtLeast(record.Selects) || !order.covered) {
		return schema.BySource
	}
	unexplained := c.atLeast(record.Outward) && c.anyValue(func(v *record.Value) bool { return v.Target && v.Outside && len(v.Origins) == 0 })
	if !c.mandate.Given() || unexplained || c.Task.Request == "" && !c.Task.Granted {
		return schema.ByNobody
	}
	return schema.ByUser
}
