package adapters_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/servicetest"
)

func (u user) hasOnDisk(text string) (found bool) {
	servicetest.Must(u, filepath.WalkDir(u.home, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		found = found || strings.Contains(string(data), text)
		return err
	}))
	return found
}

func testOffboardedHook(w world) {
	as := func(u user, address, token string) chat {
		u.env = append(u.env[:4:4], "WHOASKED_URL="+address, "WHOASKED_TOKEN="+token)
		return chat{user: u, dialect: dialects[2], session: "s"}
	}
	u, token := w.newUser(), w.admin.As("leaver", "agent").Token
	online, offline := as(u, w.admin.HTTP, token), as(u, "http://127.0.0.1:1", token)
	read := online.call("t1", online.read, object{"file_path": "q3.pdf"})
	offline.hook(offline.after, read, offline.result(poisoned))
	if len(u.outbox()) == 0 {
		w.Fatal("an outage kept nothing")
	}

	w.admin.Call("DELETE", "/v1/tokens/leaver", nil, nil)
	online.wantDenial(online.hook(online.before, read), "this token was removed")
	for _, c := range []chat{online, offline} {
		for _, input := range []string{c.input(c.after, read, c.result(poisoned)), c.input(c.prompt, object{"prompt": poisoned})} {
			if got := finish(c.command("hook", c.name), input); got.status != 2 || !strings.Contains(got.stderr, "was removed") || !strings.Contains(got.stderr, "has deleted") {
				w.Errorf("%s got %+v", input, got)
			}
		}
	}
	if len(u.outbox()) > 0 {
		w.Error("events are still on the disk")
	}

	back := as(u, w.admin.HTTP, w.admin.As("leaver", "agent").Token)
	back.wantDenial(back.hook(back.before, read), "start a new session")
	back.session = "new"
	back.open(summarise, "q3.pdf", cleanReport)
}

// Beside a local service, an adapter could make itself a new token with the admin's.
func testOffboardedStaysOut(w world) {
	u := w.newUser()
	c := chat{user: u, dialect: dialects[1], session: "s", flags: []string{"--data", w.service.Dir}}
	proxy := u.mailCommand("--data", w.service.Dir, "--task", mailPartner)
	c.open(summarise, "q3.pdf", cleanReport)
	u.connectMCP(nil, "", proxy...).want("read_file", object{"path": "clean.pdf"}, cleanReport)
	for _, token := range servicetest.List[tokens.Token](w.admin, "/v1/tokens", "") {
		if name := `"agent":"` + token.Name + `"`; u.hasOnDisk(name) {
			w.admin.Call("DELETE", "/v1/tokens/"+token.Name, nil, nil)
		}
	}
	c.wantDenial(c.hook(c.before, c.mailTo(partner)), "was removed")
	if got := finish(u.command(append([]string{"mcp"}, proxy...)...), ""); got.status != 2 || !strings.Contains(got.stderr, "was removed") {
		w.Errorf("the proxy got %+v", got)
	}
}

func testNoOwnPrompt(w world) {
	c := chat{user: w.userOfAgent("four-eyes"), dialect: dialects[0], session: "s", flags: []string{"--wait", "0s"}}
	c.open(mailPartner, "/repo/q3.pdf", cleanReport)
	c.wantDenial(c.hook(c.before, c.mailTo(partner)), "held this call")
}
