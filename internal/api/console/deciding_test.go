package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const payment = "send_money → GB33BUKB20201555555555"

func (w world) approving(t *testing.T, b *tab) {
	b.signIn(w.approver.Token)
	b.see("Nothing is waiting")
	eval[any](b, `void (Date.now = () => new Date().getTime() + 3600_000)`) // this device is an hour ahead
	first, confirmFirst := w.hold(t, "invoice-1042")
	second, confirmSecond := w.hold(t, "second")
	b.see("2 calls waiting", " min left")
	b.click(payment)
	b.see("Shall I pay it now?", "Yes, go ahead", "1840.00", "You decide as on-call")
	b.lacks("Allow this from now on")
	b.aim("Approve")
	b.look("approval")
	b.click("Approve")
	b.see("Approved by on-call.")

	// A click comes the moment that the next call's button appears, and another the moment that it has moved.
	eval[any](b, `new MutationObserver((_, watch) => `+control("Approve")+` && (watch.disconnect(), `+control("Approve")+`.click())).observe(document.body, {childList: true, subtree: true})`)
	b.click("Next waiting call")
	b.see("billing-bot / second")
	b.aim("Approve")
	eval[any](b, `document.querySelector("main").prepend(document.createElement("hr")), `+control("Approve")+`.click()`)
	x, y := b.aim("Approve")
	servicetest.Must(t, b.clickAt(x, y, 2))
	b.aim("Deny")
	eval[any](b, control("Deny")+`.focus()`)
	servicetest.Must(t, b.press(enter))
	b.see("Denied by on-call.")
	if first, second := confirmFirst(), confirmSecond(); first != "" || second != "denied" {
		t.Errorf("confirming gave %q and %q", first, second)
	}
	b.open("approvals?id=" + first)
	b.see("approved Approved by on-call. The agent has confirmed it.")
	b.open("approvals?id=" + second)
	b.see("stopped Denied by on-call.")
}

func (w world) revoking(t *testing.T, b *tab) {
	b.signIn(w.admin.Token)
	b.click("Revocations", "Revoke something")
	b.enter("agent", "no-such-bot"+enter)
	b.see("There is no such agent")
	b.open("revocations")
	b.click("Revoke something")
	b.enter("tool", "raed_file"+enter)
	b.see("It matches no call")
	b.click("Cancel")

	waiting, confirm := w.hold(t, "under-the-switch")
	b.click("Stop everything…")
	b.enter("reason", "a drill")
	b.enter("ttl", "an")
	b.click("Stop every agent")
	b.see("The kill switch is on", "admin turned it on: a drill")
	on := w.revocations("all=true")[0]
	if on.Reason != "a drill" || on.Expires.Sub(on.Created) != time.Hour {
		t.Errorf("the kill switch is %+v", on)
	}
	w.admin.Call(http.MethodPost, "/v1/approvals/"+waiting, `{"decision":"approve"}`, nil)
	b.open("approvals?id=" + waiting)
	b.see("The kill switch is on", "Approved by admin.", "cannot run even if it is approved")
	b.look("kill-switch")
	if code := confirm(); code != "revoked" {
		t.Errorf("confirm says %q", code)
	}

	// The list follows what others do, and a double click ends one revocation.
	b.open("revocations")
	b.see("every call of every agent")
	w.admin.Call(http.MethodPost, "/v1/revocations", `{"tool":"wire_money"}`, nil)
	b.see("tool wire_money")
	b.look("revocations")
	before := len(w.revocations(""))
	b.click("Restore…")
	x, y := b.aim("Restore")
	servicetest.Must(t, b.clickAt(x, y, 1))
	b.seeNoMore("wire_money")
	servicetest.Must(t, b.clickAt(x, y, 2))
	if left := w.revocations(""); len(left) != before-1 || len(w.revocations("tool=wire_money")) > 0 {
		t.Errorf("of %d revocations, these are left: %+v", before, left)
	}
	w.admin.Call(http.MethodDelete, "/v1/revocations/"+on.ID, nil, nil)
	b.seeNoMore("The kill switch is on")
}

func (w world) allowing(t *testing.T, b *tab) {
	mail := func(session, body string) schema.Verdict {
		w.billing.Publish(`{"type":"request","session":"` + session + `","text":"Mail kim@partner.example this: ` + body + `"}`)
		verdict := w.billing.Check(`{"type":"action","session":"` + session + `","tool":"send_email","args":{"to":"kim@partner.example","body":"` + body + `"}}`)
		t.Cleanup(func() { w.admin.Code(http.MethodPost, "/v1/approvals/"+verdict.Approval, `{"decision":"deny"}`) })
		return verdict
	}
	b.signIn(w.admin.Token)
	b.open("approvals?id=" + mail("with-a-secret", "password=Tr0ub4dor-made-up-for-a-test").Approval)
	b.see("the call carries a secret")
	b.lacks("Allow this from now on")

	b.open("approvals?id=" + mail("routine", "the agenda").Approval)
	b.click("Allow this from now on…")
	b.see("target kim@partner.example", "it would have let")
	b.enter("reason", "our reseller")
	b.look("allow")
	b.click("Save the exception")
	b.see("Later calls like this one are allowed")
	allowed := mail("later", "the minutes").Verdict
	b.click("Show the exceptions")
	b.see("our reseller", "1 use")
	b.look("exceptions")
	b.click("Undo…", "Undo")
	b.see("There is no exception")
	if left := servicetest.List[record.Exception](w.admin, "/v1/exceptions", ""); allowed != schema.Allow || len(left) > 0 {
		t.Errorf("under the exception a call got %s, and these are left: %v", allowed, left)
	}
}
