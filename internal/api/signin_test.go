package api_test

import (
	"fmt"

	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/providertest"
)

// signIn takes each step once, for the description. The bad cases are in e2e.
func (d described) signIn(provider *providertest.Provider, admin st.Caller) {
	provider.Put(d, "lee", "staff")
	d.call("", "GET /v1/sign-in", "", 200)
	ticket := func(of object) string { return fmt.Sprintf(`{"ticket":%q}`, of["ticket"]) }
	inBrowser := func(restore string) object {
		start := d.call("", "POST /v1/sign-in/start", fmt.Sprintf(`{"restore":%q}`, restore), 200)
		back := provider.Browser(d).Visit(start["url"].(string), "lee")
		return d.call("", "POST /v1/sign-in/finish", fmt.Sprintf(`{"ticket":%q,"state":%q,"code":%q}`, start["ticket"], back.Get("state"), back.Get("code")), 200)
	}
	d.call(inBrowser("")["sign_in"].(object)["token"].(string), "DELETE /v1/sign-in", "", 200)

	prompt := d.call("", "POST /v1/sign-in/device", `{"keep":true,"enrol":{"codex":""}}`, 200)
	if answer := d.call("", "POST /v1/sign-in/poll", ticket(prompt), 200); answer["waiting"] != "authorization_pending" {
		d.Errorf("before the person has confirmed: %v", answer)
	}
	provider.Browser(d).Visit(prompt["url"].(string), "lee")
	agent := admin
	agent.Token = d.call("", "POST /v1/sign-in/poll", ticket(prompt), 200)["agents"].(object)["codex"].(object)["token"].(string)
	d.call(agent.Token, "GET /v1/whoami", "", 200)
	d.call("", "POST /v1/sign-in/restore", ticket(inBrowser(hijack(admin, agent, "own").Revocations[0])), 200)
	d.call("", "POST /v1/sign-in/poll", ticket(prompt), 403)
}
