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
	for agent, flags := range map[string][]string{"mcp-trial": {"--observe"}, "observed-mcp": nil} {
		u, on := w.userBehindSwitch(agent)
		on.Store(flags == nil) // only the service can say that the operator has put an agent on trial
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
	// Not even a service that has never run stops it.
	u := w.newUser("WHOASKED_OBSERVE=1")
	u.connectMCP(nil, "", u.mailCommand()...).want("send_email", object{"to": partner}, sentToPartner)
}
