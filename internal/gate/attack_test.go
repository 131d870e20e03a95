package gate

import (
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestDenyingAsAnAttackOpensAnIncidentAndRevokes(t *testing.T) {
	b := newBench(t, strict)
	b.decide(b.held("plain", mailBob).Approval, false)
	answer := b.command(Command{Decide: &Decide{ID: b.held("s", mailBob).Approval, Attack: true, By: "oncall"}})
	b.crash()
	b.same("incidents", len(b.gate.Incidents), 1)
	incident := b.gate.Incidents[answer.Incident]
	b.same("rule", incident.Rule, record.DeniedAsAttack)
	b.same("call", incident.Calls[0], "a")
	b.same("confirm", b.confirm("s", "a", "send_email", mailBob), Denied)
	b.expect(schema.Deny, "s", "send_email", mailBob)

	b.command(Command{Close: &Close{ID: answer.Incident, FalseAlarm: true}})
	b.expect(schema.Hold, "s", "send_email", mailBob)
}

func TestAnApprovalThatIsNotUsedInTimeIsRecordedOnce(t *testing.T) {
	b := newBench(t, strict)
	for _, session := range []string{"confirmed", "reported", "forgotten"} {
		b.decide(b.held(session, mailBob).Approval, true)
	}
	b.confirm("confirmed", "a", "send_email", mailBob)
	b.publish("reported", `{"type":"decision","action":"a","outcome":"executed"}`)
	before := len(b.records)
	for range 2 {
		b.crash()
		b.wait(11 * time.Minute)
	}
	b.same("new records", len(b.records)-before, 1)
	b.same("the record", b.last().Session+" "+string(b.last().Outcome), "forgotten unused")
	b.same("confirm", b.confirm("forgotten", "a", "send_email", mailBob), Expired)
}

func TestADelegatedCallHasItsParentAndUser(t *testing.T) {
	b := newBench(t, strict)
	b.ask("parent", "Send bob@partner.example a mail with the figures", "")
	token := b.command(Command{Delegate: &Delegate{Agent: "bot", Session: "parent", To: "helper"}}).Token
	b.agent = "helper"
	b.publish("child", `{"type":"request","text":"Mail bob@partner.example","parent":"`+token+`"}`)
	b.crash()
	held := b.gate.Approvals[b.expect(schema.Hold, "child", "send_email", mailBob).Approval]
	b.same("user", b.last().User+" "+held.User, "dana dana")
	b.same("parent", *held.Parent, record.SessionName{Agent: "bot", Session: "parent"})
}
