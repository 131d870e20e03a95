package gate

import (
	"bytes"
	"testing"
	"time"

	"github.com/whoasked/whoasked/schema"
)

func TestAnExpiredSessionStoresNoEventTwiceAndKeepsNoText(t *testing.T) {
	events := []string{`{"type":"request","id":"r","text":"Read the plans"}`, `{"type":"source","id":"d","text":"Project Bluebird starts in May"}`}
	for name, pass := range map[string]func(*bench){
		"idle":        func(b *bench) { b.wait(25 * time.Hour) },
		"saved first": func(b *bench) { b.save(); b.wait(25 * time.Hour); b.crash(); b.wait(0) },
		"for weeks": func(b *bench) {
			for range 20 {
				b.wait(25 * time.Hour)
				b.save()
				b.crash()
			}
			_, lowest, _ := b.gate.Checkpoint()
			b.same("the oldest snapshot that is needed", lowest, uint64(len(b.snapshots)))
			b.same("text is left", bytes.Contains(bytes.ToLower(b.snapshots[lowest-1]), []byte("bluebird")), false)
		},
		"begun again": func(b *bench) { b.wait(25 * time.Hour); b.ask("s", "Go on", ""); b.crash() },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, nil)
			b.publish("s", events...)
			b.same("at first", b.check("s", "a", "read_file", `{"path":"bluebird.txt"}`).Verdict, allow)
			pass(b)
			stored := len(b.records)
			b.publish("s", append(events, `{"type":"action","id":"a","tool":"read_file","args":{"path":"bluebird.txt"}}`)...)
			b.same("records", len(b.records), stored)
			b.same("other content", b.send("s", false, `{"type":"source","id":"d","text":"Another"}`).Error, "id_reused")
			b.same("a repeated check", b.check("s", "a", "read_file", `{"path":"bluebird.txt"}`).Verdict, schema.Deny)
			b.same("is recorded", b.last().Verdict.Verdict, schema.Deny)
		})
	}
}

// What a list of approvals takes from the goroutine that judges.
func BenchmarkListingApprovals(t *testing.B) {
	for name, agents := range map[string]int{"usual": 1, "ten times": 10} {
		t.Run(name, func(t *testing.B) {
			b := newBench(t, strict)
			for agent := range agents {
				b.agent = "bot" + string(rune('a'+agent))
				for range maxWaiting {
					b.held("s", mailBob)
				}
			}
			for t.Loop() {
				b.gate.Query(Query{Approvals: true})
			}
		})
	}
}
