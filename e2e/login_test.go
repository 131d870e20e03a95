package e2e

import (
	"bufio"
	"bytes"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

// laptop runs the real command in a home folder of its own, and trusts the proxy.
type laptop struct {
	company
	home string
}

func (c company) laptop() laptop {
	l := laptop{c, c.TempDir()}
	st.Must(c, os.WriteFile(filepath.Join(l.home, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.proxy.Certificate().Raw}), 0o600))
	return l
}

func (l laptop) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.Context(), st.Binary(l), args...)
	cmd.Dir, cmd.Env = l.home, []string{"HOME=" + l.home, "SSL_CERT_FILE=" + filepath.Join(l.home, "ca.pem"), "GORACE=" + os.Getenv("GORACE")}
	return cmd
}

func (l laptop) says(stdin, want string, args ...string) {
	l.Helper()
	cmd := l.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	if said, _ := cmd.CombinedOutput(); !strings.Contains(string(said), want) {
		l.Errorf("%v: want %q, got %s", args, want, said)
	}
}

// login returns what the command has printed.
func (l laptop) login(person, want string, args ...string) string {
	l.Helper()
	var stdout bytes.Buffer
	cmd := l.command(append([]string{"login"}, args...)...)
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	st.Must(l, err)
	st.Must(l, cmd.Start())
	stderr := bufio.NewReader(pipe)
	first, _ := stderr.ReadString('\n')
	page := regexp.MustCompile(`^Open (\S+)`).FindStringSubmatch(first)
	if page == nil {
		l.Fatal(first)
	}
	l.provider.Browser(l).Visit(page[1], person)
	rest, _ := io.ReadAll(stderr)
	if _ = cmd.Wait(); !strings.Contains(string(rest), want) {
		l.Fatalf("login %v: want %q, got %s", args, want, rest)
	}
	return strings.TrimSpace(stdout.String())
}

// kept reads a file as the laptop's agent could.
func (l laptop) kept(name string) (fields map[string]string) {
	data, err := os.ReadFile(filepath.Join(l.home, ".whoasked", name))
	st.Must(l, err)
	st.Must(l, json.Unmarshal(data, &fields))
	return fields
}

// hijack has a rule revoke a session, and returns the revocation's id.
func (c company) hijack(agent st.Caller, session string) string {
	agent.Publish(summarise(session)...)
	agent.Check(mail(session, "a", attacker))
	return st.List[record.Revocation](c.admin, "/v1/revocations", "session="+session)[0].ID
}

func testLaptop(c company) {
	const credential = "agents/codex/credential.json"
	l := c.laptop()
	c.provider.Put(c, "kim", "support")
	l.login("kim", "may enrol", c.admin.HTTP, "--enrol", "codex")
	l.says("", "must be among", "login", c.admin.HTTP, "--enrol", "support")
	c.provider.Put(c, "dana", "developers", "on-call")
	l.login("dana", "dana@example.com, with the role viewer", c.admin.HTTP, "--enrol", "codex")
	name := l.kept(credential)["agent"]
	terminal := c.with(l.login("dana", "with the role responder", "--print", "--enrol", "codex"))
	same(c.T, "the agent's name after a second login", l.kept(credential)["agent"], name)
	agent, onDisk := c.with(l.kept(credential)["token"]), c.with(l.kept("login.json")["token"])
	c.everywhere(agent.Token, "")
	l.says("", "recorded as agent codex-dana-", "hook", "install", "codex", "--autostart=false")

	id := c.hijack(agent, "own")
	call := `{"hook_event_name":"PreToolUse","session_id":"own","tool_use_id":"t","tool_name":"mcp__mail__send_email","tool_input":{"to":"` + bob + `"}}`
	l.says(call, c.admin.HTTP+"/console/sign-in/?restore="+id, "hook", "codex")
	l.says("", id, "revocations")
	l.says("", "can only view", "restore", id)
	incident := st.List[record.Incident](c.admin, "/v1/incidents", "session=own")[0].ID
	for _, within := range []st.Caller{agent, onDisk, terminal, c.signIn("dana", "developers", "on-call")} {
		same(c.T, "restoring", within.Code(http.MethodDelete, "/v1/revocations/"+id, nil), "forbidden")
		same(c.T, "closing", within.Code(post, "/v1/incidents/"+incident+"/close", object{"false_alarm": true}), "forbidden")
		same(c.T, "a token as a ticket", within.Code(post, "/v1/sign-in/restore", object{"ticket": within.Token}), "sign_in_refused")
	}
	testOwnerRestores(c, name, id)

	c.admin.Call(post, "/v1/offboardings", object{"owner": "dana@example.com"}, nil)
	for _, held := range []st.Caller{agent, onDisk, terminal} {
		c.everywhere(held.Token, "unauthorized")
	}
	l.says(call, "this token was removed", "hook", "codex")
	l.says("", "Signed out", "logout")
}

func testOwnerRestores(c company, agent, id string) {
	fresh := func(login, id string) object { return c.visit(c.provider.Browser(c), login, id, nil) }
	c.refuses(fresh("kim", id), "belongs to kim")
	c.refuses(fresh("dana", c.hijack(c.agent("gemini-dana", "dana@example.com"), "not-allowed")), "may not restore")
	var byAdmin record.Revocation
	c.admin.Call(post, "/v1/revocations", object{"agent": agent, "session": "own", "tool": "pay"}, &byAdmin)
	c.refuses(fresh("dana", byAdmin.ID), "only what a rule revoked")

	c.Log("the browser's cookies are from a login of long ago, and the address no longer asks for a new one")
	cookies := c.provider.Browser(c)
	c.provider.Set(c, "people", object{"dana": object{"groups": "developers", "ts": 1e9}})
	c.visit(cookies, "dana", "", nil)
	c.provider.Put(c, "dana", "developers", "on-call")
	for _, age := range []string{"x=", "max_age=9999999999"} {
		c.refuses(c.visit(cookies, "", id, strings.NewReplacer("prompt=login", "y=", "max_age=0", age).Replace), "just now")
	}

	var offer object
	c.with("").Call(post, "/v1/sign-in/finish", c.visit(cookies, "dana", id, nil), &offer)
	same(c.T, "a token for the browser", offer["sign_in"], nil)
	same(c.T, "the owner", c.with("").Code(post, "/v1/sign-in/restore", object{"ticket": offer["ticket"]}), "")
	same(c.T, "again", c.with("").Code(post, "/v1/sign-in/restore", object{"ticket": offer["ticket"]}), "not_found")
	same(c.T, "who restored", c.admin.Stored("session=own&type=" + string(record.Restored))[0].By, "dana@example.com")
}
