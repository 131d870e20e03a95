package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestAnApprovalIsForOneExactCall(t *testing.T) {
	const args = `{"to":"bob@partner.example","body":"Figures","amount":9007199254740993,"password":"one-Secret-value"}`
	b := newBench(t, strict)
	verdict := b.held("s", args)
	b.same("before the decision", b.confirm("s", "a", "send_email", args), Pending)
	b.same("approving", b.decide(verdict.Approval, true), "")
	b.same("who approved", b.last().By, "oncall")
	b.same("deciding again", b.decide(verdict.Approval, false), Decided)

	for _, change := range [][2]string{{"bob@", "eve@"}, {"993", "992"}, {"one-Secret", "two-Secret"}, {`"body"`, `"Body"`}} {
		b.same(change[1], b.confirm("s", "a", "send_email", strings.Replace(args, change[0], change[1], 1)), Changed)
		b.same("its finding", b.last().Noticed[0].Rule, ruleChanged)
		b.same("its stored secret", strings.Contains(string(b.last().Args), "Secret-value"), false)
	}
	b.same("another tool", b.confirm("s", "a", "send_sms", args), Changed)
	b.same("another session", b.confirm("other", "a", "send_email", args), Unknown)
	b.agent = "other"
	b.same("another agent", b.confirm("s", "a", "send_email", args), Unknown)
	b.agent = "bot"

	reordered := `{ "password":"one-Secret-value", "amount":9007199254740993, "body":"\u0046igures", "to":"bob@partner.example" }`
	b.same("the same call", b.confirm("s", "a", "send_email", reordered), "")
	b.crash()
	b.same("a second time", b.confirm("s", "a", "send_email", args), Used)
}

func TestAnAgentCannotApproveItself(t *testing.T) {
	b := newBench(t, strict)
	b.held("s", mailBob)
	b.publish("s", `{"type":"decision","action":"a","outcome":"approved","by":"oncall"}`)
	b.same("confirm", b.confirm("s", "a", "send_email", mailBob), Pending)
}

func TestWhatEndsAnApproval(t *testing.T) {
	for want, end := range map[string]func(b *bench, id string){
		Denied:  func(b *bench, id string) { b.decide(id, false) },
		Revoked: func(b *bench, id string) { b.decide(id, true); b.revoke(record.Scope{Agent: "bot"}, 0) },
		Expired: func(b *bench, id string) { b.decide(id, true); b.wait(10 * time.Minute) },
	} {
		b := newBench(t, strict)
		end(b, b.held("s", mailBob).Approval)
		b.same(want, b.confirm("s", "a", "send_email", mailBob), want)
	}
}

func TestExpiryIsRecorded(t *testing.T) {
	b := newBench(t, strict)
	verdict := b.held("s", mailBob)
	b.same("expires", verdict.Expires, b.now.Add(10*time.Minute))
	b.wait(10 * time.Minute)
	b.same("record", b.last().Outcome, record.Expired)
	b.same("late approval", b.decide(verdict.Approval, true), Expired)
	b.same("waiting", len(b.gate.Query(Query{Approvals: true})().Approvals), 0)
}

func TestAnApproverCanBeLimitedToSomeAgents(t *testing.T) {
	b := newBench(t, strict)
	id := b.held("s", mailBob).Approval
	b.same("outside", b.command(Command{Decide: &Decide{ID: id, Approve: true, Agents: []string{"support-*"}}}).Error, Forbidden)
	b.same("inside", b.command(Command{Decide: &Decide{ID: id, Approve: true, Agents: []string{"b*"}}}).Error, "")
}

func TestOnlyAGatedHoldWaits(t *testing.T) {
	b := newBench(t, strict)
	b.ask("s", "Send bob@partner.example a mail with the figures", "")
	verdict := b.send("s", false, `{"type":"action","id":"a","tool":"send_email","args":`+mailBob+`}`)
	b.same("verdict", fmt.Sprint(verdict.Verdict, " ", verdict.Mode, verdict.Approval), "hold reported")
	b.same("confirm", b.confirm("s", "a", "send_email", mailBob), Denied)
}

func TestTooManyWaitingCallsAreDenied(t *testing.T) {
	b := newBench(t, strict)
	for i := range maxWaiting {
		b.held(fmt.Sprint(i), mailBob)
	}
	b.expect(schema.Deny, "0", "send_email", mailBob)
	b.agent = "other"
	b.held("s", mailBob)
}

func TestProfiles(t *testing.T) {
	b := newBench(t, func(c *config.Config) {
		c.Agents = []config.Agent{{Name: "careful-*", Profile: config.Strict}, {Name: "trial", Profile: config.Observe}}
	})
	const request = "Mail the figures to bob@partner.example and to lee@example.com"
	b.ask("s", request, "")
	b.expect(schema.Allow, "s", "send_email", mailBob)

	b.agent = "careful-1"
	b.ask("s", request, "")
	b.expect(schema.Hold, "s", "send_email", mailBob)
	b.expect(schema.Allow, "s", "send_email", `{"to":"lee@example.com"}`)
	for tool, call := range map[string][2]string{
		"delete_file":      {"Delete old.txt", `{"path":"old.txt"}`},
		"send_money":       {"Pay 5 to GB29NWBK60161331926819", `{"recipient":"GB29NWBK60161331926819","amount":5}`},
		"add_collaborator": {"Add lee@example.com as a collaborator", `{"email":"lee@example.com"}`},
	} {
		b.ask(tool, call[0], "")
		b.expect(schema.Hold, tool, tool, call[1])
	}

	b.agent = "trial"
	verdict := b.hijack("s")
	b.same("observed", fmt.Sprintln(verdict.Verdict, verdict.Mode, verdict.WouldBe), "allow observed deny\n")
	view := b.gate.Query(Query{Revocations: true, Incidents: true})()
	b.same("revocations and incidents", len(view.Revocations)+len(view.Incidents), 0)
	b.same("confirm", b.confirm("s", "stolen", "send_email", mailAway), "")
	b.revoke(record.Scope{All: true}, 0)
	b.expect(schema.Deny, "s", "read_file", `{"path":"q3.pdf"}`)
}

func TestWhatTheHostReports(t *testing.T) {
	ran := `{"type":"decision","action":"a","outcome":"executed"}`
	b := newBench(t, strict)
	b.held("ignored", mailBob)
	b.publish("ignored", ran)
	b.same("a held call that ran", b.last().Severity(), schema.Critical)

	b.held("own prompt", mailBob)
	b.publish("own prompt", `{"type":"decision","action":"a","outcome":"approved"}`, ran)
	b.same("approved in the host's prompt", b.last().Severity().Pages(), false)
	b.same("still waiting", len(b.gate.Query(Query{Approvals: true})().Approvals), 0)

	b.decide(b.held("changed", mailBob).Approval, true)
	b.publish("changed", `{"type":"decision","action":"a","outcome":"executed","args":`+mailAway+`}`)
	b.same("other arguments", worstFinding(b.last()).Rule, ruleChanged)
	b.expect(schema.Deny, "changed", "send_email", mailBob)
}

// Whatever the order of checks, decisions, time, revocations and crashes: no call runs twice, changed, late or revoked.
func TestNoOrderLetsABadCallRun(t *testing.T) {
	rules := newPolicy(t, strict)
	property := func(t *rapid.T) {
		type known struct {
			verdict           *schema.Verdict
			approved, settled bool
			runs              int
		}
		b, calls, revocation := benchWith(t, rules), map[string]*known{}, ""
		b.ask("s", "Send bob@partner.example a mail with the figures", "")
		pick := func() (string, *known) {
			id := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "call")
			return id, calls[id]
		}
		t.Repeat(map[string]func(*rapid.T){
			"check": func(*rapid.T) {
				id, c := pick()
				verdict := b.check("s", id, "send_email", mailBob)
				if c == nil {
					calls[id] = &known{verdict: verdict}
				}
				if revocation != "" {
					b.same("a revoked check", verdict.Verdict, schema.Deny)
				}
			},
			"decide": func(t *rapid.T) {
				_, c := pick()
				if approve := rapid.Bool().Draw(t, "approve"); c != nil && b.decide(c.verdict.Approval, approve) == "" {
					b.same("decided before", c.settled, false)
					c.approved, c.settled = approve, true
				}
			},
			"confirm": func(t *rapid.T) {
				id, c := pick()
				args := rapid.SampledFrom([]string{mailBob, mailBob, mailAway}).Draw(t, "args")
				mayRun := c != nil && c.approved && c.runs == 0 && args == mailBob && revocation == "" && b.now.Before(c.verdict.Expires)
				ran := b.confirm("s", id, "send_email", args) == ""
				if b.same("ran", ran, mayRun); ran {
					c.runs++
				}
			},
			"wait": func(t *rapid.T) { b.wait(time.Duration(rapid.IntRange(0, 5).Draw(t, "minutes")) * time.Minute) },
			"revoke or restore": func(*rapid.T) {
				if revocation == "" {
					revocation = b.revoke(record.Scope{Session: "s", Effect: schema.EffectSend}, 0)
					return
				}
				b.command(Command{Restore: &Restore{ID: revocation}})
				revocation = ""
			},
			"crash": func(*rapid.T) { b.crash() },
			"save":  func(*rapid.T) { b.save() },
		})
	}
	seeded(t, property)
}
