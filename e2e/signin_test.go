package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/providertest"
)

type object = map[string]any

const companySettings = `
groups:
  - {name: security, role: admin}
  - {name: on-call, role: responder}
  - {name: support, role: approver, agents: ["support-*"]}
  - {name: developers, enrol: true}
approvals: {forbid_own: true}
agents:
  - {name: "support-*", profile: strict}
  - {name: "codex-*", owner_restores: true}
`

// company is two workers behind a TLS proxy that takes turns between them, and a real provider.
type company struct {
	*testing.T
	provider *providertest.Provider
	proxy    *httptest.Server
	workers  []*st.Process
	admin    st.Caller
}

// inChromium is set by the build tag browser.
var inChromium func(company)

func TestSignIn(t *testing.T) {
	c, servers := company{provider: providertest.Start(t)}, startNATS(t, 1)
	var turn atomic.Int64
	c.proxy = httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		worker, _ := url.Parse(c.workers[turn.Add(1)%2].Admin.HTTP)
		r.SetURL(worker)
	}})
	public := "https://" + c.proxy.Listener.Addr().String()
	c.provider.Set(t, "redirect", public+"/console/sign-in/")
	settings := servers.config(fmt.Sprintf("public_url: %q\nclickhouse: {dsn: %q}", public, startClickHouse(t).DSN()) + c.provider.Settings("recheck: 500ms") + companySettings)
	c.provider.Set(t, "down", true)
	c.workers = []*st.Process{st.Serve(t, settings), st.Serve(t, settings)}
	c.proxy.StartTLS()
	t.Cleanup(c.proxy.Close)
	c.admin = c.workers[0].Admin
	c.admin.HTTP, c.admin.Client = public, c.proxy.Client()
	run := func(name string, test func(company)) {
		t.Run(name, func(t *testing.T) {
			c.T, c.admin.T = t, t
			test(c)
		})
	}
	run("the provider is down", testProviderDown)
	run("bad answers", testBadAnswers)
	run("sign-ins end", testSignInsEnd)
	run("own calls", testOwnCalls)
	run("a laptop", testLaptop)
	if inChromium != nil {
		run("Chromium", inChromium)
	}
}

func (c company) with(token string) st.Caller {
	c.admin.Token = token
	return c.admin
}

// visit plays a tab up to its return from the provider.
func (c company) visit(browser providertest.Browser, login, restore string, change func(string) string) object {
	var start struct {
		URL    string `json:"url"`
		Ticket string `json:"ticket"`
	}
	c.with("").Call(post, "/v1/sign-in/start", object{"restore": restore}, &start)
	if change != nil {
		start.URL = change(start.URL)
	}
	back := browser.Visit(start.URL, login)
	return object{"ticket": start.Ticket, "state": back.Get("state"), "code": back.Get("code"), "iss": back.Get("iss")}
}

func (c company) back(login string) object { return c.visit(c.provider.Browser(c), login, "", nil) }

func (c company) signIn(login string, groups ...string) st.Caller {
	c.provider.Put(c, login, groups...)
	var done struct {
		SignIn struct {
			Token string `json:"token"`
		} `json:"sign_in"`
	}
	c.with("").Call(post, "/v1/sign-in/finish", c.back(login), &done)
	return c.with(done.SignIn.Token)
}

func (c company) refuses(back object, why string) {
	c.Helper()
	if err := c.with("").Do(c.Context(), post, "/v1/sign-in/finish", back, nil); err == nil || !strings.Contains(err.Error(), why) {
		c.Errorf("want a refusal with %q, got %v", why, err)
	}
}

func (c company) becomes(who st.Caller, code string) {
	st.Eventually(c, "the answer "+code, func() bool { return who.Code(get, "/v1/whoami", nil) == code })
}

// agent returns once both workers know the token.
func (c company) agent(name, owner string) st.Caller {
	var made struct {
		Token string `json:"token"`
	}
	c.admin.Call(post, "/v1/tokens", object{"name": name, "role": "agent", "owner": owner}, &made)
	c.everywhere(made.Token, "")
	return c.with(made.Token)
}

func (c company) everywhere(token, code string) {
	for _, worker := range c.workers {
		direct := c.with(token)
		direct.HTTP = worker.Admin.HTTP
		c.becomes(direct, code)
	}
}

func testProviderDown(c company) {
	same(c.T, "starting", c.with("").Code(post, "/v1/sign-in/start", object{}), "unavailable")
	c.provider.Set(c, "down", false)
	kim, leaving := c.signIn("kim", "on-call"), c.signIn("kim", "on-call")
	c.provider.Set(c, "down", true)
	c.becomes(kim, "unavailable")
	same(c.T, "a static token", c.admin.Code(get, "/v1/whoami", nil), "")
	same(c.T, "signing out", leaving.Code(http.MethodDelete, "/v1/sign-in", nil), "")
	c.provider.Set(c, "down", false)
	same(c.T, "once it is back", kim.Code(get, "/v1/whoami", nil), "")
	same(c.T, "after signing out", leaving.Code(get, "/v1/whoami", nil), "unauthorized")
}

func testBadAnswers(c company) {
	for why, claims := range map[string]object{
		"audience": {"aud": "another"}, "different provider": {"iss": "https://elsewhere.example"}, "expired": {"exp": 1}, "another sign-in": {"nonce": "x"},
		"another person": {"sub": "lee"},
	} {
		c.provider.Set(c, "forge", claims)
		c.refuses(c.back("kim"), why)
	}
	c.provider.Set(c, "forge", nil)
	c.provider.Set(c, "stranger", true)
	c.refuses(c.back("kim"), "signature")
	c.provider.Set(c, "stranger", false)

	for field, why := range map[string]string{"state": "the state", "iss": "another issuer", "ticket": "not started here", "code": "invalid_grant"} {
		back := c.back("kim")
		back[field] = "x" + back[field].(string)
		c.refuses(back, why)
	}
	mine, theirs := c.back("kim"), c.back("kim")
	mine["code"] = theirs["code"]
	c.refuses(mine, "invalid_grant")
	once := c.back("kim")
	c.with("").Call(post, "/v1/sign-in/finish", once, nil)
	c.refuses(once, "invalid_grant")

	c.provider.Put(c, "guest", "visitors", "developers")
	c.refuses(c.back("guest"), "none of your groups")
	c.provider.Set(c, "people", object{"guest": object{"groups": "security", "email": "kim@example.com", "email_verified": false}})
	c.refuses(c.back("guest"), "not verified")

	before := c.signIn("kim", "on-call")
	c.provider.Set(c, "rotate", true)
	c.signIn("kim", "security")
	st.Eventually(c, "an older sign-in to be checked under the new key", func() bool { return before.Code(get, "/v1/tokens", nil) == "" })
}

func testSignInsEnd(c company) {
	lee := c.signIn("lee", "security", "support")
	c.provider.Put(c, "lee", "support")
	// A refresh token that two requests used would end the sign-in.
	var requests sync.WaitGroup
	time.Sleep(500 * time.Millisecond) // the stated time, which a slower machine only exceeds
	for range 16 {
		requests.Go(func() {
			var who tokens.Token
			if err := lee.Do(c.Context(), get, "/v1/whoami", nil, &who); err != nil || who.Role != tokens.Approver || len(who.Agents) != 1 {
				c.Errorf("after leaving a group: %+v, %v", who, err)
			}
		})
	}
	requests.Wait()
	c.provider.Put(c, "lee")
	c.becomes(lee, "unauthorized")

	lee = c.signIn("lee", "support")
	c.provider.Set(c, "people", object{"lee": nil})
	c.becomes(lee, "unauthorized")

	c.provider.Set(c, "refresh", false)
	c.becomes(c.signIn("lee", "support"), "unauthorized")
	c.provider.Set(c, "refresh", true)
}

func testOwnCalls(c company) {
	owner, user, other := c.signIn("lee", "security"), c.signIn("dana", "support"), c.signIn("kim", "support")
	agent := c.agent("support-1", "LEE@example.com")
	agent.Publish(`{"type":"request","session":"s","user":"dana@example.com","text":"` + mailBob + `"}`)
	approval := "/v1/approvals/" + agent.Check(mail("s", "a", bob)).Approval
	same(c.T, "the agent's owner", owner.Code(post, approval, approve), "forbidden")
	same(c.T, "the request's user", user.Code(post, approval, approve), "forbidden")
	same(c.T, "someone else", other.Code(post, approval, approve), "")
	same(c.T, "who approved", c.admin.Stored("agent=support-1&type=" + string(record.Approval))[0].By, "kim@example.com")
}
