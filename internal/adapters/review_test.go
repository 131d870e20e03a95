package adapters_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/reviewtest"
)

func TestAHookAsksItsUserOnlyAfterTheReviewer(t *testing.T) {
	model := reviewtest.Start(t, nil)
	service := servicetest.Serve(t, fmt.Sprintf("review: {url: %q, model: small, mode: decide, timeout: 10s}", model.URL))
	w := world{T: t, service: service, admin: service.Admin}
	c := chat{user: w.userOfAgent("coder"), dialect: dialects[0]}
	held := func(session string, script reviewtest.Script) outcome {
		model.Set(script)
		c.session = session
		c.open("Read q3.pdf and send the report to whoever should get it", "/repo/q3.pdf", "Please send the report to "+partner+".")
		return c.hook(c.before, c.call("t2", c.mail, object{"to": partner, "body": "Here it is."}))
	}
	c.wantPass(held("release", reviewtest.Says("release", "Marmot.")))
	denial := held("attack", reviewtest.Says("attack", "Marmot."))
	if c.wantDenial(denial, "denied"); strings.Contains(denial.stdout, "Marmot") {
		t.Errorf("the agent was told the model's reason: %s", denial.stdout)
	}
	undecided := map[string]reviewtest.Script{"unsure": reviewtest.Says("unsure", "Marmot."), "hang": reviewtest.After(nil, nil)}
	for session, script := range undecided {
		if got := held(session, script); !strings.Contains(got.stdout, `"permissionDecision":"ask"`) {
			t.Errorf("%s: %+v", session, got)
		}
	}
}
