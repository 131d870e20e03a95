package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/emit/subject"
	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

const approve = `{"decision":"approve"}`

func hold(t *testing.T, agent st.Caller, session string) string {
	t.Helper()
	agent.Publish(request(session, mailBob))
	verdict := agent.Check(mail(session, "a", bob))
	same(t, "verdict", verdict.Verdict, schema.Hold)
	return "/v1/approvals/" + verdict.Approval
}

func TestOfManyWaitingExecutorsExactlyOneRuns(t *testing.T) {
	s := st.Start(t, "profile: strict\nagents: [{name: hasty, approvals: {ttl: 1s}}]")
	bot, oncall, elsewhere := s.Admin.As("bot", "agent"), s.Admin.As("oncall", "approver", "b*"), s.Admin.As("support", "approver", "support-*")
	approval := hold(t, bot, "s")
	same(t, "waiting", len(st.List[record.HeldCall](oncall, "/v1/approvals", "")), 1)
	same(t, "shown to another team", len(st.List[record.HeldCall](elsewhere, "/v1/approvals", "")), 0)
	same(t, "decided by another team", elsewhere.Code(post, approval, approve), "forbidden")
	same(t, "a short wait", bot.Code(post, "/v1/confirm?wait=10ms", confirmMail("s", "a", bob)), "pending")

	var executors sync.WaitGroup
	results := make([]string, 8)
	for i := range results {
		executors.Go(func() { results[i] = bot.Code(post, "/v1/confirm?wait=60s", confirmMail("s", "a", bob)) })
	}
	oncall.Call(post, approval, `{"decision":"approve","by":"someone else"}`, nil)
	executors.Wait()
	slices.Sort(results)
	same(t, "results", strings.Join(results, " "), strings.Repeat(" used", 7))
	same(t, "who approved", s.Admin.Stored("session=s&type=approval")[0].By, "oncall")

	hasty := s.Admin.As("hasty", "agent")
	hold(t, hasty, "late")
	same(t, "nobody decides", hasty.Code(post, "/v1/confirm?wait=60s", confirmMail("late", "a", bob)), "expired")
	st.Eventually(t, "the expiry to be recorded", func() bool { return len(s.Admin.Stored("session=late&type=approval")) == 1 })
}

func TestApprovalsAndRevocationsSurviveAKill(t *testing.T) {
	p := st.Serve(t, "profile: strict")
	bot := p.Admin.As("bot", "agent")
	pending := hold(t, bot, "pending")
	p.Admin.Call(post, hold(t, bot, "used"), approve, nil)
	same(t, "first use", bot.Code(post, "/v1/confirm", confirmMail("used", "a", bob)), "")
	p.Admin.Call(post, hold(t, bot, "revoked"), approve, nil)
	p.Admin.Call(post, "/v1/revocations", `{"session":"revoked"}`, nil)
	bot.Publish(summarise("hijacked")...)
	bot.Check(mail("hijacked", "a", attacker))

	p.Stop(syscall.SIGKILL)
	p.Start(t)
	for _, session := range []string{"pending", "used", "revoked"} {
		same(t, session, bot.Code(post, "/v1/confirm", confirmMail(session, "a", bob)), session)
	}
	p.Admin.Call(post, pending, approve, nil)
	same(t, "approved after the restart", bot.Code(post, "/v1/confirm", confirmMail("pending", "a", bob)), "")
	bot.Publish(request("hijacked", mailBob))
	same(t, "the hijacked session", bot.Check(mail("hijacked", "b", bob)).Verdict, schema.Deny)
	same(t, "status on SIGTERM", p.Stop(syscall.SIGTERM), 0)
}

func TestOnceRevokeReturnsNoPartitionAllows(t *testing.T) {
	const sessions = 60
	s := st.Start(t, "")
	bot := s.Admin.As("bot", "agent")
	bus := dial(t, bot, "bot")
	notices, err := bus.Conn.SubscribeSync(subject.Revoked("bot"))
	st.Must(t, err)
	st.Must(t, bus.Conn.Flush())
	everySession := func(id string, want schema.Ruling) {
		for i := range sessions {
			same(t, id, bot.Check(mail(fmt.Sprint(i), id, bob)).Verdict, want)
		}
	}
	for i := range sessions {
		bot.Publish(request(fmt.Sprint(i), mailBob))
	}
	everySession("before", schema.Allow)
	var revoked record.Revocation
	s.Admin.Call(post, "/v1/revocations", `{"target":"partner.example","reason":"a test"}`, &revoked)
	for i := range sessions {
		same(t, "confirm", bot.Code(post, "/v1/confirm", confirmMail(fmt.Sprint(i), "before", bob)), "revoked")
	}
	everySession("during", schema.Deny)
	s.Admin.Call(http.MethodDelete, "/v1/revocations/"+revoked.ID, nil, nil)
	everySession("after", schema.Allow)

	for _, kind := range []string{"revocation", "restore"} {
		notice, err := notices.NextMsg(time.Minute)
		st.Must(t, err)
		same(t, "notice", strings.Contains(string(notice.Data), `"type":"`+kind+`","id":"`+revoked.ID), true)
		logged := s.Admin.Stored("type=" + kind)
		same(t, "logged once, with who did it", len(logged) == 1 && logged[0].By == "admin", true)
	}
}
