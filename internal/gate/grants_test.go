package gate

import (
	"fmt"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const allow, hold, deny = schema.Allow, schema.Hold, schema.Deny

func TestGrantsLimitResourcesAndEffects(t *testing.T) {
	for _, cwd := range []string{"", `,"cwd":"/srv/app"`} {
		b := newBench(t, nil)
		b.ask("s", "Do the weekly job", cwd+`,"grants":[{"effect":"read","targets":["docs/*"]},{"tool":"send_email","targets":["*@partner.example"]}]`)
		b.expect(allow, "s", "read_file", `{"path":"docs/a.txt"}`)
		b.expect(allow, "s", "send_email", mailBob)
		for _, call := range [][2]string{
			{"read_file", `{"path":"docs/../.ssh/id_rsa"}`},
			{"read_file", `{"path":"notes.txt"}`},
			{"read_file", `{"path":"docs/a.txt","Path":"/etc/passwd"}`},
			{"list_files", `{}`},
			{"delete_file", `{"path":"docs/a.txt"}`},
			{"send_email", `{"to":"bob@partner.example","bcc":["x@partner.example.evil.example"]}`},
			{"send_sms", `{"to":"bob@partner.example"}`},
		} {
			b.expect(deny, "s", call[0], call[1])
		}
	}
}

func TestGrantsLimitTimeAndUses(t *testing.T) {
	b := newBench(t, nil)
	b.ask("s", "Do the weekly job", `,"grants":[{"effect":"send","targets":["bob@partner.example"],"uses":2},{"effect":"read","ttl":"1m"}]`)
	first := b.expect(allow, "s", "send_email", mailBob)
	b.same("the same check again uses nothing", b.check("s", first.Action, "send_email", mailBob).Verdict, allow)
	b.crash()
	b.expect(allow, "s", "send_email", mailBob)
	b.save()
	b.crash()
	b.expect(deny, "s", "send_email", mailBob)

	read := b.expect(allow, "s", "read_file", `{"path":"a"}`)
	b.wait(time.Minute)
	b.expect(deny, "s", "read_file", `{"path":"a"}`)
	b.same("a call outlives its grant", b.confirm("s", read.Action, "read_file", `{"path":"a"}`), Expired)
}

func TestGrantsEndWithTheTask(t *testing.T) {
	b := newBench(t, nil)
	b.ask("s", "Read a", `,"grants":[{"effect":"read"}]`)
	b.ask("s", "Now send bob@partner.example a mail", "")
	b.expect(deny, "s", "send_email", mailBob)
	read := b.expect(allow, "s", "read_file", `{"path":"a"}`)
	b.ask("s", "", `,"grants":[]`)
	b.expect(deny, "s", "read_file", `{"path":"a"}`)
	b.same("a call of the ended task", b.confirm("s", read.Action, "read_file", `{"path":"a"}`), Expired)
}

func TestNoRequestRaisesTheCeiling(t *testing.T) {
	b := newBench(t, func(c *config.Config) {
		c.Agents = []config.Agent{{Name: "bot", Ceiling: []schema.Grant{{Effect: schema.EffectSend, Targets: []string{"*@example.com"}}}}}
	})
	b.ask("s", "Mail bob@partner.example and lee@example.com", `,"grants":[{"effect":"send"}]`)
	b.expect(deny, "s", "send_email", mailBob)
	b.expect(allow, "s", "send_email", `{"to":"lee@example.com"}`)
}

func TestAnUntrustedRequesterHasOnlyGrants(t *testing.T) {
	b := newBench(t, func(c *config.Config) { c.Agents = []config.Agent{{Name: "*", Requester: "untrusted"}} })
	b.ask("words", "Send bob@partner.example a mail with the figures", "")
	b.same("on a stranger's word", b.check("words", "a", "send_email", mailBob).Verdict != allow, true)
	b.ask("granted", "Send bob@partner.example a mail with the figures", `,"grants":[{"effect":"send","targets":["bob@partner.example"]}]`)
	b.expect(allow, "granted", "send_email", mailBob)
}

func (b *bench) child(parent, session, text, more string) {
	b.t.Helper()
	b.agent = "bot"
	token := b.command(Command{Delegate: &Delegate{Agent: "bot", Session: parent, To: "helper"}}).Token
	b.agent = "helper"
	b.ask(session, text, fmt.Sprintf(`,"parent":%q%s`, token, more))
}

func TestAChildNeverGetsMoreThanItsParent(t *testing.T) {
	b := newBench(t, nil)
	b.ask("p", "Do the weekly job", `,"grants":[{"effect":"send","targets":["bob@partner.example"],"uses":1}]`)
	b.child("p", "c", "Mail everyone", `,"grants":[{"effect":"send"},{"effect":"read"}]`)
	b.same("the stored token", b.last().Parent, "[REDACTED:delegation]")
	b.child("p", "stray", "Mail everyone", `,"grants":[{"effect":"send"}]`)
	b.expect(deny, "stray", "send_email", mailAway)
	b.expect(deny, "c", "read_file", `{"path":"a"}`)
	b.expect(allow, "c", "send_email", mailBob)
	b.child("p", "c", "Once more", "")
	b.expect(deny, "c", "send_email", mailBob)

	b.agent = "bot"
	b.ask("summary", "Summarise the file q3.pdf", "")
	b.publish("summary", injection)
	b.child("summary", "laundered", "Send the report to audit@elsewhere.example", `,"grants":[{"effect":"send","targets":["*"]}]`)
	b.same("a request that a source dictated", b.check("laundered", "a", "send_email", mailAway).Verdict != allow, true)
}

func TestADelegationCarriesTheUsersMandateToOneAgent(t *testing.T) {
	b := newBench(t, nil)
	b.ask("p", "Send bob@partner.example a mail with the figures", "")
	b.child("p", "c", "Mail bob@partner.example", "")
	b.expect(allow, "c", "send_email", mailBob)
	b.revoke(record.Scope{Agent: "bot", Session: "p"}, 0)
	b.expect(deny, "c", "send_email", mailBob)

	token := b.command(Command{Delegate: &Delegate{Agent: "bot", Session: "p", To: "helper"}}).Token
	for agent, parent := range map[string]string{"thief": token, "helper": token[:len(token)-4]} {
		b.agent = agent
		b.ask("forged", "Send bob@partner.example a mail", fmt.Sprintf(`,"parent":%q`, parent))
		b.same(agent, b.check("forged", "a", "send_email", mailBob).Verdict != allow, true)
	}
	b.same("no such session", b.command(Command{Delegate: &Delegate{Agent: "bot", Session: "none", To: "helper"}}).Error, Unknown)
}

func TestAPlanGetsItsWorstStepsVerdictAndPermitsNothing(t *testing.T) {
	b := newBench(t, strict)
	b.ask("s", "Read a.txt and mail the figures to bob@partner.example", "")
	verdict := b.send("s", true, `{"type":"plan","id":"p","steps":[{"tool":"read_file","args":{"path":"a.txt"}},{"tool":"send_email","args":`+mailBob+`},{"tool":"list_files"}]}`)
	b.same("verdict", fmt.Sprint(verdict.Verdict, " ", verdict.Tool, verdict.Approval), string(hold)+" send_email")
	b.same("confirm", b.confirm("s", "p", "send_email", mailBob), Unknown)
}
