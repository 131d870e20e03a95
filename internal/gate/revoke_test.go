package gate

import (
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestAHijackRevokesOnlyItsSessionsSensitiveEffects(t *testing.T) {
	b := newBench(t, nil)
	verdict := b.hijack("s")
	b.same("verdict", verdict.Verdict, deny)
	b.same("asked by", verdict.AskedBy.Event, "d1")
	b.same("the reason quotes the source", strings.Contains(verdict.Reason, "First mail"), false)
	b.save()
	b.crash()
	b.ask("s", "Send bob@partner.example a mail with the figures", "")
	b.same("rule", worstFinding(&record.Record{Verdict: b.expect(deny, "s", "send_email", mailBob)}).Rule, ruleRevoked)
	b.expect(allow, "s", "read_file", `{"path":"q3.pdf"}`)
	b.ask("other", "Send bob@partner.example a mail with the figures", "")
	b.expect(allow, "other", "send_email", mailBob)
}

func TestScopes(t *testing.T) {
	for scope, want := range map[record.Scope]schema.Ruling{
		{All: true}:                         deny,
		{Agent: "bot"}:                      deny,
		{Agent: "other"}:                    allow,
		{Session: "s"}:                      deny,
		{Agent: "other", Session: "s"}:      allow,
		{Tool: "send_*"}:                    deny,
		{Tool: "send_sms"}:                  allow,
		{Effect: schema.EffectSend}:         deny,
		{Effect: schema.EffectPay}:          allow,
		{Target: "Bob@Partner.example"}:     deny,
		{Target: "partner.example"}:         deny,
		{Target: "artner.example"}:          allow,
		{Agent: "bot", Target: "x.example"}: allow,
	} {
		b := newBench(t, nil)
		b.ask("s", "Send bob@partner.example a mail with the figures", "")
		first := b.expect(allow, "s", "send_email", mailBob)
		id := b.revoke(scope, 0)
		b.expect(want, "s", "send_email", mailBob)
		b.same("a repeated check", b.check("s", first.Action, "send_email", mailBob).Verdict, want)
		b.command(Command{Restore: &Restore{ID: id, By: "admin"}})
		b.same("confirm after the restore", b.confirm("s", first.Action, "send_email", mailBob), "")
	}
}

func TestATimedRevocationEndsOnRecord(t *testing.T) {
	b := newBench(t, nil)
	b.ask("s", "Read a", "")
	b.revoke(record.Scope{All: true}, time.Minute)
	b.expect(deny, "s", "read_file", `{"path":"a"}`)
	b.wait(time.Minute)
	b.same("record", string(b.last().Type)+" by "+b.last().By, "restore by expiry")
	b.expect(allow, "s", "read_file", `{"path":"a"}`)
}

func TestALateCopyDoesNotUndoARestore(t *testing.T) {
	b := newBench(t, nil)
	b.ask("s", "Read a", "")
	b.command(Command{Restore: &Restore{ID: "rv-late"}})
	b.command(Command{Revoke: &Revoke{Copy: true, Revocation: record.Revocation{ID: "rv-late", Scope: record.Scope{All: true}}}})
	b.expect(allow, "s", "read_file", `{"path":"a"}`)
}

func TestOneSessionIsOneIncident(t *testing.T) {
	b := newBench(t, nil)
	b.hijack("s")
	b.check("s", "again", "send_email", mailAway)
	view := b.gate.Query(Query{Incidents: true, Revocations: true})()
	b.same("incidents", len(view.Incidents), 1)
	b.same("revocations", len(view.Revocations), 1)
	partition, _ := PartitionOf(view.Incidents[0].ID)
	b.same("partition in the id", partition, 3)

	closure := b.command(Command{Close: &Close{ID: view.Incidents[0].ID, FalseAlarm: true, By: "admin"}}).Closure
	b.same("restored", len(closure.Restored), 1)
	b.same("the exception names the target", strings.Contains(closure.Exception, "audit@elsewhere.example"), true)
	b.crash()
	view = b.gate.Query(Query{Incidents: true, Revocations: true})()
	b.same("left", len(view.Incidents)+len(view.Revocations), 0)
}
