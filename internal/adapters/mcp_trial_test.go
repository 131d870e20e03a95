package adapters_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// userBehindSwitch reaches the service only while it is switched on.
func (w world) userBehindSwitch(agent string) (user, *atomic.Bool) {
	service, err := url.Parse(w.admin.HTTP)
	servicetest.Must(w, err)
	on := &atomic.Bool{}
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if !on.Load() {
			panic(http.ErrAbortHandler)
		}
		httputil.NewSingleHostReverseProxy(service).ServeHTTP(rw, r)
	}))
	w.Cleanup(front.Close)
	return w.newUser("WHOASKED_URL="+front.URL, "WHOASKED_TOKEN="+w.admin.As(agent, "agent").Token), on
}

func testProxyOnTrial(w world) {
	for agent, flags := range map[string][]string{"trial-mcp": {"--observe"}, "observed-mcp": nil} {
		u, on := w.userBehindSwitch(agent)
		on.Store(true)
		p := u.connectMCP(nil, "", u.mailCommand(append(flags, "--session", "s", "--task", summarise)...)...)
		p.meta = object{"whoasked/misspelt": 1}
		p.want("read_file", object{"path": "q3.pdf"}, poisoned)
		on.Store(false)
		p.want("send_email", object{"to": attacker}, `sent {"to":"`+attacker+`"} leaked=false`)
		on.Store(true)
		servicetest.Eventually(w, "the calls to be recorded", func() bool { return strings.Count(w.story(agent, "s"), "decision:executed") == 2 })
		mail := w.records(agent, "s", schema.Action)[1]
		if revoked := servicetest.List[object](w.admin, "/v1/revocations", "agent="+agent); !mail.Observed || mail.Verdict.AskedBy.Kind != schema.BySource || len(revoked) > 0 {
			w.Errorf("%s: the mail is %s, and %v was revoked", agent, encode(mail), revoked)
		}
	}

	// A proxy starts on the service's last word, and leaves its events to the next one.
	u, on := w.userBehindSwitch("observed-brief")
	on.Store(true)
	finish(u.command(append([]string{"mcp"}, u.mailCommand()...)...), "")
	on.Store(false)
	brief := u.connectMCP(nil, "", u.mailCommand("--session", "brief")...)
	brief.want("send_email", object{"to": partner}, sentToPartner)
	_ = brief.Close()
	if u.hasOnDisk(partner) || len(u.outbox()) == 0 {
		w.Errorf("events can be read on the disk, or none are in %v", u.outbox())
	}
	on.Store(true)
	finish(u.command(append([]string{"mcp"}, u.mailCommand()...)...), "")
	servicetest.Eventually(w, "the call to be recorded",
		func() bool { return strings.Contains(w.story("observed-brief", "brief"), "executed") })

	u, on = w.userBehindSwitch("mcp-wisher")
	wishing := u.mailCommand("--observe", "--grant", `{"effect":"read"}`)
	if got := finish(u.command(append([]string{"mcp"}, wishing...)...), ""); got.status != 2 {
		w.Errorf("a trial began without the service: %+v", got)
	}
	on.Store(true)
	if text := u.connectMCP(nil, "", wishing...).try("send_email", object{"to": partner}); !strings.Contains(text, "whoasked stopped") {
		w.Errorf("a wish alone let a call through: %s", text)
	}
}
