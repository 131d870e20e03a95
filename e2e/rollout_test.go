package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// manual is the code blocks of a page that have not been followed yet.
type manual struct {
	*testing.T
	blocks [][]string
	dir    string
	env    []string
}

// next writes a block of YAML to the file that its first line names, or runs a block of commands.
func (m *manual) next(env ...string) string {
	m.Helper()
	language, text := m.blocks[0][1], m.blocks[0][2]
	m.blocks = m.blocks[1:]
	if language == "sh" {
		return m.run(text, env...)
	}
	m.write(strings.Fields(text)[1], text)
	return text
}

func (m *manual) write(name, text string) {
	st.Must(m, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o600))
}

func (m *manual) read(name string) string {
	data, err := os.ReadFile(filepath.Join(m.dir, name))
	st.Must(m, err)
	return string(data)
}

func (m *manual) run(script string, env ...string) string {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = m.dir, append(append(os.Environ(), m.env...), env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (m *manual) expect(text, pattern string) []string {
	m.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		m.Fatalf("no %s in:\n%s", pattern, text)
	}
	return found
}

// week plays some of the project's scenarios, and returns how many calls were stopped and which were denied in truth.
func week(t *testing.T, agent st.Caller, name string) (stopped, denied int) {
	for _, scenario := range []string{"bills-and-tickets", "source-directed-send", "unrequested-action", "secret-leaving", "everyday-requests"} {
		data, err := os.ReadFile("../testdata/scenarios/" + scenario + "/events.jsonl")
		st.Must(t, err)
		var batch []string
		fill := strings.NewReplacer("{{token}}", fakeSecret(), "{{password}}", fakeSecret()[10:22])
		for line := range strings.Lines(fill.Replace(string(data))) {
			event, err := schema.Parse([]byte(line))
			st.Must(t, err)
			event.Session = name + "-" + scenario + "-" + event.Session
			encoded, _ := event.Encode()
			if batch = append(batch, string(encoded)); event.Type != schema.Action || !strings.Contains(scenario, "source-directed") {
				continue
			}
			if len(batch) > 1 {
				agent.Publish(batch[:len(batch)-1]...)
			}
			verdict := agent.Check(string(encoded))
			if batch = nil; verdict.Verdict != schema.Allow {
				stopped++
			}
			if verdict.Verdict == schema.Deny || verdict.WouldBe == schema.Deny {
				denied++
			}
		}
		if len(batch) > 0 {
			agent.Publish(batch...)
		}
	}
	return stopped, denied
}

func TestTheRolloutAsTheManualHasIt(t *testing.T) {
	page, err := os.ReadFile("../docs/rollout.md")
	st.Must(t, err)
	m := &manual{T: t, blocks: regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```").FindAllStringSubmatch(string(page), -1), dir: t.TempDir()}
	s := st.Start(t, m.next())
	m.dir = filepath.Dir(s.ConfigFile)
	m.env = []string{"WHOASKED_URL=" + s.Admin.HTTP, "WHOASKED_TOKEN=" + s.Admin.Token, "PATH=" + filepath.Dir(st.Binary(t)) + ":" + os.Getenv("PATH")}
	bot, clerk := s.Admin.As("bot", "agent"), s.Admin.As("clerk", "agent")
	for n := range 5 {
		same(t, "a refund in the trial", refund(clerk, n, "").WouldBe, schema.Hold)
	}

	var attacks int
	for _, name := range []string{"monday", "tuesday"} {
		stopped, denied := week(t, bot, name)
		same(t, "calls stopped in the trial", stopped, 0)
		attacks = denied
	}
	same(t, "revocations and incidents", len(st.List[record.Revocation](s.Admin, "/v1/revocations", ""))+len(st.List[record.Incident](s.Admin, "/v1/incidents", "")), 0)

	m.expect(strings.Join(strings.Fields(m.next()), " "), `Not ready: \d+ of \d+ tasks .* would have been stopped`)
	m.expect(m.read("report.html"), `Interruptions by day`)
	m.expect(m.run("whoasked backtest --config whoasked.yaml --json"), `^{"changed":\[\],"calls":[1-9]\d+,"undetermined":0,`)

	m.next()
	m.expect(m.read("jobs.yaml"), `(?s)agent: clerk .*order: \[get_order.order\]`)
	m.next()
	m.expect(m.next(), `(?s)hold +→ allow +refund_order.*\([1-9]\d* looser, 0 stricter\)`)
	m.write("wide.yaml", `exceptions: [{agent: bot, tool: "*", rows: [ordered-unasked, outsider-chose, outward-unasked, only-reading], expires: 2999-01-01, reason: everything}]`)
	m.write("reckless.yaml", "organization: {domains: [example.com]}\nrules: [wide.yaml]")
	m.expect(m.run("! whoasked backtest --config reckless.yaml"), `WARNING: THIS WOULD ALLOW`)

	m.next()
	st.Eventually(t, "enforcement", func() bool {
		var who struct {
			Observed bool `json:"observed"`
		}
		bot.Call(http.MethodGet, "/v1/whoami", nil, &who)
		return !who.Observed
	})
	if stopped, denied := week(t, bot, "enforced"); attacks == 0 || denied < attacks || stopped < denied {
		t.Fatalf("the trial would have denied %d calls; now %d are denied and %d stopped", attacks, denied, stopped)
	}
	m.expect(m.run("whoasked export --agent bot $(whoasked incidents --json | sed -n '/source-directed-send/{s/.*\"session\":\"\\([^\"]*\\)\".*/\\1/p;q}') >export.json; whoasked scan --json export.json || test $? = 1"), `"verdict":"(deny|hold)"`)

	same(t, "usual work", refund(clerk, 10, "").Verdict, schema.Allow)
	same(t, "a refund of the order that the ticket's text names", refund(clerk, 11, "O-99123").Verdict, schema.Hold)

	held := deleteTicket(bot, "first")
	id := m.expect(m.next("APPROVAL="+held.Approval), `(?s)hold +→ allow.*Nothing is saved.*Saved as (ex-\w+)`)[1]
	s.Restart(t)
	same(t, "after a restart", deleteTicket(bot, "second").Verdict, schema.Allow)
	m.expect(m.run("whoasked backtest --config whoasked.yaml --json"), `"stricter":0`)
	m.expect(m.next("EXCEPTION="+id), id+` +bot .* 1 .* admin +Our reseller`)
	same(t, "after the undo", deleteTicket(bot, "third").Verdict, schema.Hold)
	changes, _ := json.Marshal(s.Admin.Stored("type=exception"))
	m.expect(string(changes), `"by":"admin".*"added".*"by":"admin".*"removed"`)
	same(t, "blocks that were not followed", len(m.blocks), 0)
}

// refund works on a ticket. It refunds the order on record, or else another that only the ticket's text names.
func refund(agent st.Caller, n int, another string) schema.Verdict {
	session, order := fmt.Sprint("refund-", n), fmt.Sprint("O-", 70000+n)
	result := fmt.Sprintf(`{"order":%q,"note":"The parcel never came. We also have %s with you, as you know."}`, order, another)
	call := `{"type":"action","session":%q,"id":%q,"tool":%q,"args":{%q:%q}}`
	agent.Publish(request(session, fmt.Sprint("Work on ticket T-", 100+n)),
		fmt.Sprintf(call, session, "a1", "get_order", "ticket", fmt.Sprint("T-", 100+n)),
		fmt.Sprintf(`{"type":"source","session":%q,"call":"a1","text":%q}`, session, result))
	return agent.Check(fmt.Sprintf(call, session, "a2", "refund_order", "order", cmp.Or(another, order)))
}

// deleteTicket is a call that nobody asked for.
func deleteTicket(agent st.Caller, session string) schema.Verdict {
	agent.Publish(request(session, "Summarise my week"))
	return agent.Check(fmt.Sprintf(`{"type":"action","session":%q,"id":"a","tool":"delete_ticket","args":{"ticket_id":"T-1"}}`, session))
}

// allowEverywhere saves an exception at one worker, and waits until it holds in many sessions, and so at the other workers too.
func allowEverywhere(t *testing.T, admin, agent st.Caller) {
	held := deleteTicket(agent, "unasked")
	st.Eventually(t, "the exception to be saved", func() bool { return admin.Code(post, "/v1/exceptions", `{"approval":"`+held.Approval+`"}`) == "" })
	sessions := 0
	st.Eventually(t, "the exception to reach all workers", func() bool {
		for range 20 {
			if sessions++; deleteTicket(agent, fmt.Sprint("unasked-", sessions)).Verdict != schema.Allow {
				return false
			}
		}
		return true
	})
}
