package gate

import (
	"fmt"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/keyring"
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
