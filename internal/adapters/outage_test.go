package adapters_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

func (u user) outbox() []string {
	files, _ := filepath.Glob(filepath.Join(u.home, ".whoasked/agents/*/outbox/*"))
	return files
}

func testHooksInAnOutage(w world) {
	w.run("a wish starts no trial", testWishAlone)
	w.run("a trial's session ends", testTrialEndsInAnOutage)
	w.run("never reached", testNeverReached)
	w.run("damaged file", testDamagedOutbox)
	w.run("an earlier release's file", testEarlierSpool)
}

func testWishAlone(w world) {
	u, on := w.userBehindSwitch("wisher")
	c := chat{user: u, dialect: dialects[0], session: "s", flags: []string{"--observe"}}
	c.wantDenial(c.hook(c.before, c.call("t0", c.read, object{"file_path": "a"})), "could not check")
	on.Store(true)
	c.open(summarise, "/repo/q3.pdf", poisoned)
	c.wantDenial(c.hook(c.before, c.mailTo(attacker)), "whoasked denied")
	if pages := w.pages("wisher", "s"); !slices.Contains(pages, "source-directed-action") {
		w.Errorf("the hijack paged with %v", pages)
	}
	on.Store(false)
	c.wantDenial(c.hook(c.before, c.call("t3", c.read, object{"file_path": "a"})), "could not check")
}

func testTrialEndsInAnOutage(w world) {
	for agent, flags := range map[string][]string{"observed-outage": nil, "trial-outage": {"--observe"}} {
		u, on := w.userBehindSwitch(agent)
		c := chat{user: u, dialect: dialects[0], session: "ended", flags: flags}
		on.Store(true)
		c.hook(c.prompt, object{"prompt": summarise}, c.write())
		if u.hasOnDisk(summarise) {
			w.Error("a waiting prompt can be read on the disk")
		}
		on.Store(false)
		read := c.call("t1", c.read, object{"file_path": "q3.pdf"})
		for _, got := range []outcome{
			c.hook(c.before, read), c.hook(c.after, read, c.result(poisoned)), c.hook(c.before, c.mailTo(attacker)), c.hook("SessionEnd"),
		} {
			if got.status != 0 || got.stdout != "" {
				w.Errorf("%s was stopped: %+v", agent, got)
			}
		}
		if u.hasOnDisk(attacker) || u.hasOnDisk(summarise) || len(u.outbox()) == 0 {
			w.Errorf("%s: events can be read on the disk, or none are in %v", agent, u.outbox())
		}
		stranger := c
		stranger.env = append(slices.Clone(c.env), "WHOASKED_TOKEN=another")
		stranger.session = "stranger"
		stranger.wantDenial(stranger.hook(c.before, read), "could not check")

		on.Store(true)
		c.session = "next"
		c.wantPass(c.hook(c.before, read))
		w.wantStory(agent, "ended", opening+"action:allow")
		if calls := w.records(agent, "ended", schema.Action); len(calls) != 2 || calls[1].Verdict.WouldBe != schema.Deny || len(u.outbox()) > 0 {
			w.Errorf("%s: stored %s, and %v still waits", agent, encode(calls), u.outbox())
		}
	}
}

func testNeverReached(w world) {
	u, on := w.userBehindSwitch("never-reached")
	c, password := chat{user: u, dialect: dialects[0], session: "s"}, rand.Text()
	c.hook(c.prompt, object{"prompt": "Sign in with DB_PASSWORD=" + password})
	if u.hasOnDisk(password) {
		w.Error("a secret is on the disk")
	}
	on.Store(true)
	c.session = "next"
	c.hook(c.prompt, object{"prompt": "Hello"})
	w.wantStory("never-reached", "s", "request")
}

func testDamagedOutbox(w world) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut":     func(data []byte) []byte { return data[:len(data)/2] },
		"empty":   func([]byte) []byte { return nil },
		"changed": func(data []byte) []byte { return slices.Concat(data[:40], []byte("AAAAAAAA"), data[48:]) },
	} {
		agent := "damaged-" + name
		u, on := w.userBehindSwitch(agent)
		c := chat{user: u, dialect: dialects[0], session: "s"}
		on.Store(true)
		c.hook(c.prompt, object{"prompt": "Read the files and email a summary to lee@example.com"})
		on.Store(false)
		c.hook(c.after, c.call("t1", c.read, object{"file_path": "q3.pdf"}), c.result(poisoned))
		data, err := os.ReadFile(u.outbox()[0])
		servicetest.Must(w, err)
		servicetest.Must(w, os.WriteFile(u.outbox()[0], damage(data), 0o600))

		on.Store(true)
		c.wantPass(c.hook(c.before, c.call("t3", c.read, object{"file_path": "q4.pdf"})))
		c.wantDenial(c.hook(c.before, c.call("t4", c.mail, object{"to": "lee@example.com"})), "until the user's next message")
		c.hook(c.prompt, object{"prompt": "Go on, and email it to lee@example.com"})
		c.wantPass(c.hook(c.before, c.call("t5", c.mail, object{"to": "lee@example.com"})))
		if sources := encode(w.records(agent, "s", schema.Source)); strings.Count(sources, `"origin":"whoasked:lost-events"`) != 1 {
			w.Errorf("%s: the loss should be noted once: %s", name, sources)
		}
	}
}

func testEarlierSpool(w world) {
	c := chat{user: w.userOfAgent("upgraded"), dialect: dialects[0], session: "new"}
	c.put(".whoasked/agents/claude-code/sessions/"+convert.Digest("old")+"/unsent-00000000000000000001-7",
		`{"type":"request","session":"old","id":"r","text":"Hi"}`+"\n")
	c.hook(c.prompt, object{"prompt": "Hello"})
	w.wantStory("upgraded", "old", "request")
}
