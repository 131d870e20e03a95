package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// refundBudget is the configuration for 500 in refunds a day.
func refundBudget(t *testing.T) string {
	file := filepath.Join(t.TempDir(), "budgets.yaml")
	st.Must(t, os.WriteFile(file, []byte(`budgets: [{name: refunds, tool: refund, per: 24h, sum: {arg: amount, max: 500}, response: deny}]`), 0o600))
	return fmt.Sprintf("rules: [%q]\n", file)
}

// refundAtOnce asks for refunds of 20 in parallel sessions, and returns how many were allowed.
func refundAtOnce(t *testing.T, round string, calls int, agents ...st.Caller) int {
	var allowed atomic.Int64
	var all sync.WaitGroup
	for i := range calls {
		agent, session := agents[i%len(agents)], fmt.Sprint(round, i)
		agent.Publish(fmt.Sprintf(`{"type":"request","session":%q,"text":"Refund the order","grants":[{"tool":"refund"}]}`, session))
		all.Go(func() {
			var verdict schema.Verdict
			action := fmt.Sprintf(`{"type":"action","session":%q,"id":"a","tool":"refund","args":{"amount":"20"}}`, session)
			if err := agent.Do(t.Context(), post, "/v1/check", []byte(action), &verdict); err != nil {
				t.Error(err)
			} else if verdict.Verdict == schema.Allow {
				allowed.Add(1)
			}
		})
	}
	all.Wait()
	return int(allowed.Load())
}

func TestABudgetHoldsAgainstParallelCallsAndAKill(t *testing.T) {
	t.Parallel()
	p := st.Serve(t, refundBudget(t))
	bot := p.Admin.As("bot", "agent")
	same(t, "allowed at first", refundAtOnce(t, "first", 10, bot), 10)
	p.Stop(syscall.SIGKILL)
	p.Start(t)
	same(t, "allowed after the kill", refundAtOnce(t, "second", 40, bot), 15)
}
