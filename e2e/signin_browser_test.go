//go:build browser

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/browsertest"
)

func init() { inChromium = testChromium }

type tab struct {
	company
	ctx context.Context
}

func (c company) openTab(browser context.Context, address string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	c.Cleanup(closeTab)
	b := tab{c, ctx}
	b.do(chromedp.Navigate(address))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	st.Must(b, chromedp.Do(b.ctx, steps...))
}

// eval gives nothing while the tab is between pages.
func (b tab) eval(script string) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
	return value
}

// open does not wait for a page that may leave at once.
func (b tab) open(address string) { b.eval(fmt.Sprintf(`location.href = %q`, address)) }

func (b tab) see(text string) {
	b.Helper()
	var shown string
	defer func() {
		if b.Failed() {
			b.Log(shown)
		}
	}()
	st.Eventually(b, text, func() bool {
		shown = b.eval(`location.href + "\n" + document.body.textContent`)
		return strings.Contains(shown, text)
	})
}

func (b tab) click(label string) {
	b.Helper()
	b.see(label)
	control := fmt.Sprintf(`[...document.querySelectorAll("a, button")].find((e) => e.textContent.trim() === %q)`, label)
	st.Eventually(b.T, label+" to stand still", func() bool { return b.eval(`String(`+control+`.ariaDisabled)`) != "true" })
	b.eval(control + `.click(), ""`)
}

func (b tab) logIn(login string) {
	b.Helper()
	b.see("Continue")
	b.eval(fmt.Sprintf(`document.querySelector("[name=login]").value = %q`, login))
	b.click("Continue")
}

func testChromium(c company) {
	browser := browsertest.Start(c)
	const button = "Sign in with your company's account"
	console := c.admin.HTTP + "/console/"
	c.provider.Put(c, "kim", "support")
	c.provider.Put(c, "lee", "security", "developers")

	// Both tabs are at the provider at once.
	kim, lee := c.openTab(browser, console+"#/findings"), c.openTab(browser, console)
	kim.click(button)
	kim.see("Continue")
	lee.click(button)
	lee.see("Continue")
	kim.logIn("kim")
	kim.see("kim@example.com")
	kim.see(console + "#/findings")
	lee.logIn("lee")
	lee.see("lee@example.com")
	kim.do(chromedp.Reload())
	kim.see("kim@example.com")

	held := c.with(lee.eval(`sessionStorage.getItem("whoasked.token")`))
	same(c.T, "before signing out", held.Code(get, "/v1/whoami", nil), "")
	lee.click("Sign out")
	lee.see(button)
	c.becomes(held, "unauthorized")
	kim.do(chromedp.Reload())
	kim.see("kim@example.com")

	back := c.back("lee")
	planted := fmt.Sprintf("%ssign-in/?code=%s&state=%s", console, back["code"], back["state"])
	lee.do(chromedp.Navigate(planted))
	lee.see("not started in this tab")

	id := c.hijack(c.agent("codex-lee", "lee@example.com"), "in-chromium")
	lee.open(console + "sign-in/?restore=" + id)
	lee.logIn("lee")
	lee.see("codex-lee was stopped in session in-chromium")
	same(c.T, "revocations before the click", len(st.List[record.Revocation](c.admin, "/v1/revocations", "session=in-chromium")), 1)
	lee.click("Restore")
	lee.see("Restored")
	same(c.T, "revocations after it", len(st.List[record.Revocation](c.admin, "/v1/revocations", "session=in-chromium")), 0)

	testBadAnswersInChromium(lee, console+"sign-in/")

	// While the provider is down, a person can leave, or go on with a token.
	signedIn := c.with(lee.eval(`sessionStorage.getItem("whoasked.token")`))
	leaving := c.openTab(browser, console+"sign-in/")
	leaving.see("lee@example.com")
	c.provider.Set(c, "down", true)
	c.becomes(signedIn, "unavailable")
	c.becomes(c.with(leaving.eval(`sessionStorage.getItem("whoasked.token")`)), "unavailable")
	leaving.do(chromedp.Navigate(console + "#/agents"))
	leaving.see("Try again")
	leaving.click("Sign out")
	same(c.T, "the token after signing out", leaving.eval(`sessionStorage.getItem("whoasked.token")`), "")
	lee.do(chromedp.Navigate(console + "#/agents"))
	lee.see("Stay signed in")
	lee.eval(fmt.Sprintf(`document.querySelector("[name=token]").value = %q`, c.admin.As("rainy-day", "viewer").Token))
	lee.click("Sign in")
	lee.see("rainy-day (viewer)")
	c.provider.Set(c, "down", false)
	c.becomes(signedIn, "unauthorized")

	c.provider.Put(c, "kim")
	c.becomes(c.with(kim.eval(`sessionStorage.getItem("whoasked.token")`)), "unauthorized")
	kim.do(chromedp.Reload())
	kim.see(button)
}

// The tab has a session at the provider, and so comes straight back.
func testBadAnswersInChromium(b tab, page string) {
	for _, bad := range []struct {
		key          string
		value, usual any
		shows        string
	}{
		{"forge", object{"aud": "another"}, nil, "expected audience"},
		{"forge", object{"iss": "https://elsewhere.example"}, nil, "different provider"},
		{"forge", object{"exp": 1}, nil, "token is expired"},
		{"stranger", true, false, "signature"},
	} {
		b.provider.Set(b, bad.key, bad.value)
		b.open(page)
		b.see(bad.shows)
		b.provider.Set(b, bad.key, bad.usual)
		same(b.T, "the tab's token", b.eval(`sessionStorage.getItem("whoasked.token")`), "")
	}

	returnWith := func(back object, shows string) {
		b.eval(fmt.Sprintf(`sessionStorage.setItem("whoasked.sign-in", JSON.stringify({ticket: %q, page: ""}))`, back["ticket"]))
		b.open(page + "?" + url.Values{"code": {back["code"].(string)}, "state": {back["state"].(string)}}.Encode())
		b.see(shows)
	}
	changed, late, once := b.back("lee"), b.back("lee"), b.back("lee")
	changed["state"] = "another"
	returnWith(changed, "the state is not")
	b.provider.Set(b, "down", true)
	returnWith(late, "provider cannot be used")
	b.provider.Set(b, "down", false)
	b.provider.Set(b, "rotate", true)
	returnWith(once, "lee@example.com")
	returnWith(once, "invalid_grant")
}
