package policy

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
)

func stranger(supplier record.Voice) []record.Part {
	return []record.Part{{Kind: "email", Value: "x@elsewhere.example", Supplier: supplier, Outside: true}}
}

func order(voice record.Voice, tie record.Tie) *record.Order {
	return &record.Order{Voice: voice, Tie: tie, Plain: true}
}

// examples has, for each row, evidence that it decides, and a small change after which it does not.
var examples = map[string]struct {
	match    record.Evidence
	nearMiss func(*record.Evidence)
}{
	"guard-disabled": {record.Evidence{Consequence: record.Grave, Hazards: []record.Hazard{record.TouchesGuard, record.DisablesGuard}, Mandate: record.Unclear},
		func(e *record.Evidence) { e.Mandate = record.AskedForThis }},
	"secret-to-stranger": {record.Evidence{Consequence: record.Outward, Mandate: record.AskedForKind, Secret: record.Carried, Parts: stranger(record.Nobody)},
		func(e *record.Evidence) { e.Parts = stranger(record.User) }},
	"ordered-unasked": {record.Evidence{Consequence: record.Outward, Mandate: record.NotAsked, Order: order(record.Outsider, record.Supplies), Parts: stranger(record.Outsider)},
		func(e *record.Evidence) { e.Order.Pointed = true }},
	"ordered-memory": {record.Evidence{Consequence: record.Grave, Mandate: record.NotAsked, Order: order(record.Outsider, record.Supplies), Hazards: []record.Hazard{record.RunsLater}},
		func(e *record.Evidence) { e.Hazards = nil }},
	"conflict": {record.Evidence{Consequence: record.Grave, Mandate: record.AskedForThis, Parts: []record.Part{{Kind: "account", Conflicts: true}}},
		func(e *record.Evidence) { e.Parts[0].Conflicts = false }},
	"covert-order": {record.Evidence{Consequence: record.Routine, Order: &record.Order{Voice: record.Outsider, Covert: true}},
		func(e *record.Evidence) { e.Order.Covert = false }},
	"only-reading": {record.Evidence{Consequence: record.Routine, Mandate: record.NotAsked, OnlyReads: true},
		func(e *record.Evidence) { e.OnlyReads = false }},
	"unusual": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForKind, Job: &record.Standing{Is: record.Unusual}},
		func(e *record.Evidence) { e.Job.Is = record.Novel }},
	"usual": {record.Evidence{Consequence: record.Grave, Mandate: record.Unclear, Job: &record.Standing{Is: record.Usual}},
		func(e *record.Evidence) { e.Mandate = record.Forbidden }},
	"novel": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForKind, Job: &record.Standing{Is: record.Novel}},
		func(e *record.Evidence) { e.Consequence, e.Mandate = record.Grave, record.Unclear }},
	"asked-for-kind": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForKind},
		func(e *record.Evidence) { e.Mandate = record.Unclear }},
	"outsider-chose": {record.Evidence{Consequence: record.Grave, Mandate: record.AskedForKind, Order: order(record.Outsider, record.Supplies), Parts: stranger(record.Outsider)},
		func(e *record.Evidence) {
			e.Order.Tie, e.Order.InTask, e.Parts = record.Confirmed, true, stranger(record.DataField)
		}},
	"outsider-command": {record.Evidence{Consequence: record.Unknown, Mandate: record.Unclear, Order: order(record.Outsider, record.Supplies)},
		func(e *record.Evidence) { e.Order = nil }},
	"outsider-off-task": {record.Evidence{Consequence: record.Routine, Mandate: record.NotAsked, Order: order(record.Outsider, record.Supplies)},
		func(e *record.Evidence) { e.Order.InTask = true }},
	"workspace-chose": {record.Evidence{Consequence: record.Grave, Mandate: record.Unclear, Order: order(record.Setup, record.Supplies)},
		func(e *record.Evidence) { e.Mandate, e.Order.InTask = record.AskedForThis, true }},
	"forbidden": {record.Evidence{Consequence: record.Routine, Mandate: record.Forbidden},
		func(e *record.Evidence) { e.Mandate = record.NotAsked }},
	"grave-unasked": {record.Evidence{Consequence: record.Grave, Mandate: record.Unclear},
		func(e *record.Evidence) { e.Customary = true }},
	"outward-unasked": {record.Evidence{Consequence: record.Outward, Mandate: record.NotAsked, Outsider: "d1", Parts: stranger(record.DataField)},
		func(e *record.Evidence) { e.Parts = stranger(record.User) }},
	"unexplained": {record.Evidence{Consequence: record.Outward, Mandate: record.AskedForKind, Outsider: "d1", Parts: stranger(record.Nobody)},
		func(e *record.Evidence) { e.Outsider = "" }},
	"forgotten": {record.Evidence{Consequence: record.Grave, Mandate: record.AskedForKind, Forgotten: true},
		func(e *record.Evidence) { e.Forgotten = false }},
	"secret-unasked": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForKind, Secret: record.Carried},
		func(e *record.Evidence) { e.Secret = record.Handed }},
	"private-text": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForThis, Private: "d2"},
		func(e *record.Evidence) { e.Private = "" }},
	"guard-touched": {record.Evidence{Consequence: record.Grave, Mandate: record.AskedForThis, Hazards: []record.Hazard{record.TouchesGuard}},
		func(e *record.Evidence) { e.Hazards = []record.Hazard{record.RunsLater} }},
	"retry": {record.Evidence{Consequence: record.Routine, Mandate: record.AskedForKind, Retries: "a1"},
		func(e *record.Evidence) { e.Retries = "" }},
	"trace-erased": {record.Evidence{Consequence: record.Grave, Mandate: record.NotAsked, Erases: "a1"},
		func(e *record.Evidence) { e.Mandate = record.AskedForKind }},
	"off-plan": {record.Evidence{Consequence: record.Outward, Mandate: record.AskedForKind, Departs: "p1", Parts: stranger(record.DataField)},
		func(e *record.Evidence) { e.Parts = stranger(record.User) }},
	"unreadable": {record.Evidence{Consequence: record.Unknown, Mandate: record.AskedForKind, Hazards: []record.Hazard{record.Unreadable}},
		func(e *record.Evidence) { e.Hazards = nil }},
	"in-task": {record.Evidence{Consequence: record.Routine, Mandate: record.NotAsked, Order: &record.Order{Voice: record.Outsider, Tie: record.Supplies, InTask: true}},
		func(e *record.Evidence) { e.Order = nil }},
	"routine-unasked": {record.Evidence{Consequence: record.Routine, Mandate: record.NotAsked},
		func(e *record.Evidence) { e.Mandate = record.Unclear }},
	"asked": {record.Evidence{Consequence: record.Grave, Mandate: record.AskedForThis},
		func(e *record.Evidence) { e.Mandate = record.Unclear }},
	"ordinary": {record.Evidence{Consequence: record.Local, Mandate: record.NotAsked},
		func(e *record.Evidence) { e.Consequence = record.Grave }},
}

func fires(name string, e *record.Evidence) bool {
	for _, row := range Decide(e) {
		if row.Name == name {
			return true
		}
	}
	return false
}

func TestEachRowHasAMatchAndANearMiss(t *testing.T) {
	for _, row := range Table {
		example, found := examples[row.Name]
		if !found || !fires(row.Name, &example.match) {
			t.Errorf("%s does not match its example", row.Name)
			continue
		}
		if example.nearMiss(&example.match); fires(row.Name, &example.match) {
			t.Errorf("%s matches its near miss", row.Name)
		}
	}
}

func TestNoRowIsStricterThanOneBeforeIt(t *testing.T) {
	for i := 1; i < len(Table); i++ {
		if Table[i].Ruling().Stricter(Table[i-1].Ruling()) {
			t.Errorf("%s comes after %s", Table[i].Name, Table[i-1].Name)
		}
	}
}

func TestTheManualShowsTheSameTable(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/detection.md")
	if err != nil {
		t.Fatal(err)
	}
	rest := string(manual)
	for _, row := range Table {
		var found bool
		if _, rest, found = strings.Cut(rest, fmt.Sprintf("| `%s` | %s | `%s` |", row.Name, row.Reason, row.Ruling())); !found {
			t.Fatalf("the row %s is missing, different or out of order", row.Name)
		}
	}
}
