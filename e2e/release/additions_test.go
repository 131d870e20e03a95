package release

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

var writeAdditions = flag.String("write-additions", "", "write testdata/additions/NAME.tar.gz with this version; never replace one that was released")

func span(id, parent string, attributes ...string) []byte {
	var list []string
	for i := 0; i < len(attributes); i += 2 {
		list = append(list, fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, attributes[i], attributes[i+1]))
	}
	return fmt.Appendf(nil, `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"0123456789abcdef0123456789abcdef","spanId":%q,"parentSpanId":%q,"name":"work",
		"startTimeUnixNano":"1790000000000000000","endTimeUnixNano":"1790000001000000000","attributes":[%s]}]}]}]}`, id, parent, strings.Join(list, ","))
}

const rootSpan = "00000000000000a1"

func refund(agent st.Caller, session string) schema.Ruling {
	agent.Publish(`{"type":"request","session":"` + session + `","text":"Refund the order of Imogen Vale","grants":[{"tool":"refund"}]}`)
	return agent.Check(`{"type":"action","session":"` + session + `","tool":"refund","args":{"amount":60}}`).Verdict
}

func mailReseller(agent st.Caller, session string) schema.Verdict {
	agent.Publish(`{"type":"request","session":"` + session + `","text":"Email kim@partner.example"}`)
	return agent.Check(`{"type":"action","session":"` + session + `","tool":"send_email","args":{"to":"kim@partner.example"}}`)
}

// The formats that the first release did not have: a trace that waits, a budget's count, a tombstone and a saved exception.
func TestWhatLaterVersionsAddedOpens(t *testing.T) {
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	st.Must(t, os.WriteFile(rules, []byte("budgets: [{name: refunds, tool: refund, per: 18000d, sum: {arg: amount, max: 100}, response: deny}]"), 0o600))
	settings := fmt.Sprintf("%s\nprofile: strict\nrules: [%q]", forever, rules)
	if *writeAdditions != "" {
		writeFolder(t, filepath.Join("testdata", "additions", *writeAdditions+".tar.gz"), settings, func(admin, agent st.Caller) {
			held := mailReseller(agent, "mail")
			admin.Call(http.MethodPost, "/v1/exceptions", map[string]string{"approval": held.Approval, "expires": "2075-01-01"}, nil)
			admin.Call(http.MethodPost, "/v1/approvals/"+held.Approval, `{"decision":"approve"}`, nil)
			agent.Publish(`{"type":"action","session":"earlier","tool":"refund","args":{"amount":60,"for":"Imogen Vale"}}`)
			admin.Call(http.MethodPost, "/v1/erasures", `{"text":"Imogen Vale","reason":"She asked","erase":true}`, nil)
			agent.Call(http.MethodPost, "/v1/traces", span("00000000000000a2", rootSpan,
				"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "list_files", "gen_ai.tool.call.arguments", "{}"), nil)
			same(t, "calls of the trace that are stored already", len(admin.Stored("tool=list_files")), 0)
		})
	}
	archives, _ := filepath.Glob("testdata/additions/*.tar.gz")
	same(t, "there is an archive", len(archives) > 0, true)
	for _, archive := range archives {
		p := unpack(t, archive, settings)
		writeFakeKeyring(t, p.Dir)
		p.Start(t)
		agent := p.Admin
		agent.Token = fakeToken
		same(t, "a refund past the budget", refund(agent, "later"), schema.Deny)
		same(t, "a mail under the exception", mailReseller(agent, "again").Verdict, schema.Allow)
		agent.Call(http.MethodPost, "/v1/traces", span(rootSpan, "", "gen_ai.operation.name", "invoke_agent",
			"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"List my files"}]}]`), nil)
		st.Eventually(t, "the call that waited for its trace", func() bool {
			return len(st.List[record.Record](p.Admin, "/v1/events", "tool=list_files&type=action")) > 0
		})
		if report := whoasked(t, "verify", "--data", p.Dir); !strings.Contains(report, "She asked") {
			t.Error(report)
		}
	}
}
