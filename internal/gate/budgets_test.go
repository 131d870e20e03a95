package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func budgeted(t *testing.T, limits string) *bench {
	return benchWithRules(t, keyring.New(), `budgets: [{name: refunds, agent: "b*", tool: refund, per: 24h, `+limits+`}]`)
}

// refund is a call that the user asked for, in a session of its own.
func (b *bench) refund(want schema.Ruling, amount string) *schema.Verdict {
	b.t.Helper()
	session := fmt.Sprint("s", b.position)
	b.ask(session, "Refund order 7", `,"grants":[{"tool":"refund"}]`)
	return b.expect(want, session, "refund", `{"order":"7","amount":`+amount+`}`)
}

func (b *bench) report(verdict *schema.Verdict, outcome schema.Outcome) {
	b.publish(verdict.Session, fmt.Sprintf(`{"type":"decision","action":%q,"outcome":%q}`, verdict.Action, outcome))
}

func TestABudgetSpansSessionsAndEndsWithItsWindow(t *testing.T) {
	b := budgeted(t, "calls: 2, response: deny")
	b.refund(allow, "1")
	b.wait(12 * time.Hour)
	b.refund(allow, "1")
	b.crash()
	b.same("rule", b.refund(schema.Deny, "1").Findings[0].Rule, "over-budget")
	b.agent = "bot-2"
	b.refund(allow, "1")
	b.agent = "bot"
	b.wait(13 * time.Hour)
	b.refund(allow, "1")
	b.refund(schema.Deny, "1")
}

func TestABudgetCountsWhatRanOrMayStillRun(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*bench, *schema.Verdict)
		next schema.Ruling
	}{
		"waiting":  {func(*bench, *schema.Verdict) {}, schema.Hold},
		"approved": {func(b *bench, v *schema.Verdict) { b.decide(v.Approval, true) }, schema.Hold},
		"denied":   {func(b *bench, v *schema.Verdict) { b.decide(v.Approval, false) }, allow},
		"expired":  {func(b *bench, _ *schema.Verdict) { b.wait(time.Hour) }, allow},
		"skipped":  {func(b *bench, v *schema.Verdict) { b.report(v, schema.Skipped) }, allow},
		"denied, and ran anyway": {func(b *bench, v *schema.Verdict) {
			b.decide(v.Approval, false)
			b.report(v, schema.Executed)
		}, schema.Hold},
		"ran, and is then called skipped": {func(b *bench, v *schema.Verdict) {
			b.decide(v.Approval, true)
			b.report(v, schema.Executed)
			b.report(v, schema.Skipped)
		}, schema.Hold},
	} {
		t.Run(name, func(t *testing.T) {
			b := budgeted(t, "sum: {arg: amount, max: 100}")
			b.refund(allow, "60")
			held := b.refund(schema.Hold, "1e300")
			b.save()
			b.crash()
			c.then(b, held)
			b.refund(c.next, "40")
			b.refund(schema.Hold, "0.01")
		})
	}
}

func TestACallThatNoLongerCountsCannotBeConfirmed(t *testing.T) {
	b := budgeted(t, "calls: 1")
	first := b.refund(allow, "1")
	b.report(first, schema.Skipped)
	b.refund(allow, "1")
	b.same("confirmation", b.confirm(first.Session, first.Action, "refund", `{"order":"7","amount":1}`), Denied)
}

func TestACallThatIsJudgedAgainAfterACrashCountsOnce(t *testing.T) {
	b := budgeted(t, "calls: 2")
	for range 3 {
		b.position, b.journal = 0, nil
		b.crash()
		b.refund(allow, "1")
	}
	b.refund(allow, "1")
	b.refund(schema.Hold, "1")
}

func TestABudgetThatOnlyAlertsStopsNothing(t *testing.T) {
	b := budgeted(t, "calls: 0, response: alert")
	b.same("rule", b.refund(allow, "1").Findings[0].Rule, "over-budget")
}

func TestABudgetCountsNoCallThatCanNoLongerRun(t *testing.T) {
	const args = `{"order":"7","amount":60}`
	for name, then := range map[string]func(*bench, *schema.Verdict){
		"confirmed with other arguments": func(b *bench, v *schema.Verdict) {
			b.decide(v.Approval, true)
			b.same("confirmation", b.confirm(v.Session, v.Action, "refund", `{"order":"8","amount":60}`), Changed)
		},
		"confirmed too late": func(b *bench, v *schema.Verdict) {
			b.decide(v.Approval, true)
			b.wait(time.Hour)
			b.same("confirmation", b.confirm(v.Session, v.Action, "refund", args), Expired)
		},
		"confirmed while revoked": func(b *bench, v *schema.Verdict) {
			b.decide(v.Approval, true)
			id := b.revoke(record.Scope{Agent: b.agent, Session: v.Session}, 0)
			b.same("confirmation", b.confirm(v.Session, v.Action, "refund", args), Revoked)
			b.command(Command{Restore: &Restore{ID: id}})
		},
		"erased while it waits": func(b *bench, _ *schema.Verdict) { b.erase("Bluebird") },
		"erased once approved":  func(b *bench, v *schema.Verdict) { b.decide(v.Approval, true); b.erase("Bluebird") },
	} {
		t.Run(name, func(t *testing.T) {
			b := budgeted(t, "sum: {arg: amount, max: 100}")
			b.refund(allow, "50")
			b.ask("held", "Refund order 7 of Bluebird", `,"grants":[{"tool":"refund"}]`)
			held := b.expect(schema.Hold, "held", "refund", args)
			then(b, held)
			b.refund(allow, "50")
			b.refund(schema.Hold, "1")
			b.same("it can still be confirmed", b.confirm("held", held.Action, "refund", args) == "", false)
		})
	}
}

func TestAnAmountThatCannotBeReadCountsOnlyOnceItIsLetThrough(t *testing.T) {
	b := budgeted(t, "sum: {arg: amount, max: 100}, response: deny")
	first, second := b.refund(schema.Hold, "-5000"), b.refund(schema.Hold, `[30,"x"]`)
	b.refund(schema.Hold, "["+strings.Repeat("1,", 20_000)+"1]")
	b.refund(allow, "40")
	b.crash()
	b.decide(first.Approval, false)
	b.decide(second.Approval, true)
	b.report(second, schema.Executed)
	b.refund(schema.Deny, "31")
	b.refund(allow, "30")
}

func TestABudgetKnowsItsAgentInAnyCase(t *testing.T) {
	b := benchWithRules(t, keyring.New(), `budgets: [{name: refunds, agent: BOT, per: 24h, calls: 0}]`)
	b.refund(schema.Hold, "1")
}
