package gate

import (
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const year = 365 * 24 * time.Hour

func TestTimeRunsRightAgainAfterTheClockWasAYearAhead(t *testing.T) {
	for restart, between := range map[string]func(*bench){"running": func(*bench) {}, "crash": (*bench).crash, "checkpoint": func(b *bench) { b.save(); b.crash() }} {
		t.Run(restart, func(t *testing.T) {
			b := newBench(t, strict)
			b.wait(year)
			stale := b.held("then", mailBob)
			b.ask("timed", "Read a.txt", `,"grants":[{"effect":"read","ttl":"1h"}]`)
			read := b.expect(schema.Allow, "timed", "read_file", `{"path":"a.txt"}`)
			b.revoke(record.Scope{Tool: "list_files"}, time.Hour)
			between(b)
			b.wait(-year)
			between(b)

			b.same("an approval from the wrong time", b.decide(stale.Approval, true), Expired)
			b.same("a call from the wrong time", b.confirm("timed", read.Action, "read_file", `{"path":"a.txt"}`), Expired)
			b.expect(schema.Deny, "timed", "read_file", `{"path":"a.txt"}`)
			b.revoke(record.Scope{Tool: "read_file"}, time.Hour)
			fresh := b.held("now", mailBob)
			b.same("received", b.last().Received, b.now)
			b.wait(59 * time.Minute)
			b.same("a new approval, late", b.decide(fresh.Approval, true), Expired)
			for _, want := range []schema.Ruling{schema.Deny, schema.Allow} {
				b.expect(want, "now", "read_file", `{"path":"a.txt"}`)
				b.expect(want, "now", "list_files", `{}`)
				b.wait(2 * time.Minute)
			}
		})
	}
}

func TestAnApprovalEndsWithItsSession(t *testing.T) {
	b := newBench(t, func(c *config.Config) {
		c.Profile, c.Sessions.Idle, c.Approvals.TTL = config.Strict, config.Duration(time.Minute), config.Duration(time.Hour)
	})
	verdict := b.held("s", mailBob)
	b.now = b.now.Add(5 * time.Minute)
	b.same("approval", b.decide(verdict.Approval, true), Expired)
}

func TestARevocationThatAClockJumpHasEndedComesBackWithTheRightTime(t *testing.T) {
	b := newBench(t, nil)
	b.revoke(record.Scope{Tool: "read_file"}, time.Hour)
	b.command(Command{Restore: &Restore{ID: b.revoke(record.Scope{Tool: "list_files"}, time.Hour)}})
	b.wait(year)
	b.save()
	b.crash()
	b.wait(time.Minute - year)
	b.crash()
	b.ask("s", "List the files, and read a", "")
	b.expect(deny, "s", "read_file", `{"path":"a"}`)
	b.expect(allow, "s", "list_files", `{}`)
	b.wait(time.Hour)
	b.expect(allow, "s", "read_file", `{"path":"a"}`)
}
