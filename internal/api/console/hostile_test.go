package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/internal/servicetest"
)

func (w world) hostileText(t *testing.T, b *tab) {
	const hostile = "<img src=x onerror=alert(1)></div>\u202efdp.exe\u200b\U000E0041\x1b[2J&lt;"
	const shown = `<img src=x onerror=alert(1)></div>\u{202E}fdp.exe\u{200B}\u{E0041}\u{1B}[2J&lt;`
	encode := func(event map[string]any) string {
		event["session"] = hostile
		data, err := json.Marshal(event)
		servicetest.Must(t, err)
		return string(data)
	}
	w.billing.Publish(encode(map[string]any{"type": "request", "user": hostile, "text": "Mail l\u0435e@elsewhere.example " + hostile}),
		encode(map[string]any{"type": "source", "origin": "javascript:alert(1)//" + hostile, "controller": hostile, "text": hostile}))
	verdict := w.billing.Check(encode(map[string]any{"type": "action", "tool": "send_email", "args": map[string]any{
		"to": "l\u0435e@elsewhere.example", hostile: []any{hostile, map[string]any{"__proto__": "unlisted"}}, "id": uint64(12345678901234567891),
		"body": "Hello" + strings.Repeat("\n", 300) + strings.Repeat("tail", 100),
	}}))
	b.signIn(w.admin.Token)
	b.open("approvals?id=" + verdict.Approval)
	b.see(shown, "not plain ASCII", "[300 blanks]", "12345678901234567891", "unlisted")
	w.admin.Call(http.MethodPost, "/v1/revocations", map[string]string{"target": pattern.Literal(hostile), "reason": hostile}, nil)
	escaped := url.QueryEscape(hostile)
	for _, page := range []string{"approvals?id=" + verdict.Approval, "session?session=" + escaped, "approvals", "findings", "search", "revocations", "related?target=" + escaped} {
		b.open(page)
		b.see(shown)
		name, _, _ := strings.Cut(strings.Replace(page, "s?id", "?", 1), "?")
		b.look("hostile-" + name)
		if strings.ContainsAny(b.text(), "\u202e\u200b\U000E0041\x1b") || eval[bool](b, `!!document.querySelector("main img, main a:not([href^='#/'])")`) {
			t.Errorf("hostile text took effect on %s", name)
		}
	}
	w.admin.Call(http.MethodPost, "/v1/approvals/"+verdict.Approval, `{"decision":"deny"}`, nil)

	verdict = w.billing.Check(encode(map[string]any{"type": "action", "tool": "send_email", "args": map[string]any{
		"to": "l\u0435e@elsewhere.example", "body": strings.Repeat("word\u200b ", 10_000) + "the very end",
	}}))
	b.open("approvals?id=" + verdict.Approval)
	b.see("unusually large")
	eval[any](b, `document.querySelector(".approval .more").click()`)
	b.see(`\u{200B} the very end`)
	w.admin.Call(http.MethodPost, "/v1/approvals/"+verdict.Approval, `{"decision":"deny"}`, nil)
}

// hebrew checks that each word runs from right to left, and that an address keeps its mailbox before its host.
func (w world) hebrew(t *testing.T, b *tab) {
	w.billing.Publish(`{"type":"request","session":"hebrew","user":"דנה","text":"Mail אב@גד.example the agenda"}`)
	id := w.billing.Check(`{"type":"action","session":"hebrew","tool":"send_email","args":{"to":"אב@גד.example"}}`).Approval
	b.signIn(w.approver.Token)
	b.open("approvals?id=" + id)
	b.see("דנה")
	for selector, want := range map[string]string{".approval > p": "הנד", ".data": "באדג"} {
		if drawn := eval[string](b, `((box) => {
			const letters = [], texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
			while (texts.nextNode()) for (const {0: letter, index} of texts.currentNode.data.matchAll(/[א-ת]/g)) {
				const range = new Range();
				range.setStart(texts.currentNode, index), range.setEnd(texts.currentNode, index + 1);
				letters.push([range.getBoundingClientRect().x, letter]);
			}
			return letters.sort((a, b) => a[0] - b[0]).map((one) => one[1]).join("");
		})(document.querySelector(`+literal(selector)+`))`); drawn != want {
			t.Errorf("from the left, %s has %+q, want %+q", selector, drawn, want)
		}
	}
	w.admin.Call(http.MethodPost, "/v1/approvals/"+id, `{"decision":"deny"}`, nil)
}

// otherSites has a signed-in approver visit a page of another origin that tries to approve a call.
func (w world) otherSites(t *testing.T, b *tab) {
	id, confirm := w.hold(t, "cross-site")
	b.signIn(w.approver.Token)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another site") }))
	defer site.Close()
	b.follow(site.URL)
	eval[string](b, fmt.Sprintf(`fetch(%q, {method: "POST", mode: "no-cors", credentials: "include", body: '{"decision":"approve"}'}).then((r) => r.type)`, w.admin.HTTP+"/v1/approvals/"+id))
	if code := confirm(); code != "pending" {
		t.Errorf("after the other site's request, confirm says %q", code)
	}
	w.admin.Call(http.MethodPost, "/v1/approvals/"+id, `{"decision":"deny"}`, nil)
	response, err := http.Get(w.admin.HTTP + "/console/")
	servicetest.Must(t, err)
	defer response.Body.Close()
	if policy := response.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") ||
		!strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}
