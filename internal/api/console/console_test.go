package console_test

import (
	"flag"
	"net/http"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
)

type scenario struct {
	name string
	run  func(world, *testing.T, *tab)
}

var further = flag.Bool("further", false, "also play the scenarios that the usual tests have no time for")

// scenarios build on each other's calls and incidents.
func scenarios() []scenario {
	list := []scenario{{"signing in", world.signingIn}, {"approving", world.approving}, {"an incident", world.incident}, {"revoking", world.revoking}}
	if *further {
		list = append(list, scenario{"a changed call", world.changedCall}, scenario{"allowing", world.allowing}, scenario{"jobs", world.jobs},
			scenario{"other pages", world.otherPages}, scenario{"Hebrew", world.hebrew})
	}
	return append(list, scenario{"hostile text", world.hostileText}, scenario{"other sites", world.otherSites})
}

func (w world) play(t *testing.T, in browser, base string, list ...scenario) {
	for _, s := range list {
		t.Run(s.name, func(t *testing.T) { s.run(w.in(t), t, openTab(t, in, base)) })
	}
}

func TestConsole(t *testing.T) {
	s := servicetest.Start(t, settings)
	populate(s.Admin).play(t, startChromium(t), s.Admin.HTTP, append(scenarios(), scenario{"an outage", func(w world, t *testing.T, b *tab) {
		id, _ := w.hold(t, "outage")
		b.signIn(w.approver.Token)
		b.open("approvals?id=" + id)
		b.see("Approve")
		s.Close()
		b.see("Not up to date")
		s.Restart(t)
		b.seeNoMore("Not up to date")
		b.click("Deny")
		b.see("Denied by on-call.")
	}})...)
}

func (w world) signingIn(t *testing.T, b *tab) {
	b.follow(b.base + "/")
	b.see("Stay signed in")
	b.look("sign-in")
	b.follow(b.base + "/console/#token=" + w.mail.Token)
	b.see("This is an agent's token")

	// A link from an alert still leads to its page after the sign-in.
	b.open("revocations")
	b.enter("token", w.viewer.Token+enter)
	b.see("auditor (viewer)", "Nothing is revoked")
	b.lacks("Stop everything", "Approvals")

	// Whoever signs in or out in another tab, this one stays whose it was.
	other := openTab(t, b.browser, b.base)
	other.open("")
	other.enter("stay", " ")
	other.enter("token", w.approver.Token+enter)
	other.see("on-call (approver)")
	third := openTab(t, b.browser, b.base)
	third.open("")
	third.see("on-call (approver)")
	b.open("findings")
	b.see("auditor (viewer)")
	b.follow(b.base + "/console/#token=wrong")
	b.see("This token is not valid", "Stay signed in")
	other.click("Sign out")
	third.see("Stay signed in")

	leaver := w.admin.As("leaver", "approver")
	b.signIn(leaver.Token)
	b.see("Nothing is waiting")
	if kept := eval[string](b, `location.href + document.cookie + JSON.stringify(localStorage)`); strings.Contains(kept, leaver.Token) {
		t.Errorf("the token is left in %s", kept)
	}
	w.admin.Call(http.MethodDelete, "/v1/tokens/leaver", nil, nil)
	b.see("no longer valid", "Stay signed in")
}

func (w world) otherPages(_ *testing.T, b *tab) {
	b.signIn(w.viewer.Token)
	b.click("Threat map")
	b.see("send_email", "Only the detectors", "A person approves each call", "on-call")
	b.click("How to close it")
	b.look("threat-map")
	b.click("Agents")
	b.see("2 agents", "billing-bot", "strict")
	b.look("agents")
	b.click("Search")
	b.enter("target", "elsewhere.example"+enter)
	b.see("Clear the filters", "send_email → audit@elsewhere.example")
	b.lacks("send_money")
	b.look("search")
	b.open("search?type=nonsense")
	b.see("Type: must be")
}
