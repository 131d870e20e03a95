package transcript

import (
	"cmp"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// codex reads the rollout files of Codex.
type codex struct {
	*file
	current *rollout
}

func (f *codex) read(v value) bool {
	if v.kind == "" || !v.Has("payload") || !v.Has("timestamp") && !f.tolerant && v.kind != "session_meta" {
		return false
	}
	f.tolerant = true
	f.entry(v.Object, v.kind)
	return true
}

func (f *codex) finish() {
	if f.current.release(); f.current != nil && !f.growing {
		f.current.endScript()
	}
}

// earlyCodexHeader recognises what the first rollout files have around their bare messages.
func (f *file) earlyCodexHeader(v value) bool {
	found := v.Has("record_type") || v.Has("id") && v.Has("timestamp") && v.Has("instructions")
	f.tolerant = f.tolerant || found
	return found
}

// rollout is one session. Its user-role items mix prompts with inserted text,
// so only an event_msg proves that a person typed something.
type rollout struct {
	*conversation
	forkedFrom string
	subagent   bool
	asked      string // the prompt of this turn, until the model answers
	held       string // user-role text that an event_msg may yet claim
	scripts
}

func (f *codex) entry(o convert.Object, kind string) {
	payload := o.Object("payload")
	// A fork copies its parent's history, with the parent's session_meta.
	if id := payload.Text("id"); kind == "session_meta" && id != "" && (f.current == nil || id != f.current.forkedFrom) {
		f.start(f.sessionOf(payload))
		f.about.Version = payload.Text("cli_version")
		f.note(payload.Text("forked_from_id"), id)
		f.current.forkedFrom, f.current.subagent = payload.Text("forked_from_id"), payload.Object("source").Has("subagent")
	} else if f.current == nil {
		f.start(f.sessionOfPlace(o.Text("timestamp")))
	}
	c := f.current
	if kind == "compacted" || kind == "response_item" && payload.Text("role") != "user" {
		c.release()
		c.asked = ""
	}
	c.begin("", o.Time("timestamp"))
	switch kind {
	case "session_meta", "turn_context":
		c.cwd = cmp.Or(payload.Text("cwd"), c.cwd)
	case "response_item":
		if !c.scriptItem(payload) {
			c.item(payload)
		}
	case "compacted":
		c.inserted(convert.Codex, convert.KindSummary, payload.Text("message"))
	case "event_msg":
		if payload.Text("type") == "user_message" {
			c.typed(payload.Text("message"))
		} else if item := payload.Object("item"); payload.Text("type") == "item_completed" && item.Text("type") == "UserMessage" {
			c.typed(partsText(item["content"], "\n"))
		} else if payload.Text("type") == "item_completed" {
			c.ran(item)
		}
	}
}

// sessionOf puts a subagent, and a fork that refers to its history in place of copying it, into the session that it came from.
func (f *codex) sessionOf(meta convert.Object) string {
	session := meta.Text("session_id", "id")
	if parent := meta.Text("forked_from_id"); meta.Has("forked_from_ordinal_exclusive") && !meta.Object("source").Has("subagent") {
		f.forks[session] = cmp.Or(f.forks[parent], parent)
	}
	return cmp.Or(f.forks[session], session)
}

func (f *codex) start(session string) {
	f.finish()
	f.current = &rollout{conversation: f.converse(session)}
	f.current.userText = f.current.userItem
}

func (c *rollout) typed(text string) {
	if strings.Contains(text, c.held) {
		c.held = ""
	}
	if text == c.asked {
		return // some versions write both kinds of event_msg
	}
	if c.asked = text; c.subagent {
		c.message("assistant", text)
	} else {
		c.prompt(convert.Codex, text)
	}
}

func (c *rollout) userItem(text string) {
	if kind := convert.Codex.Inserted(text); kind != "" {
		c.inserted(convert.Codex, kind, text)
	} else if !strings.Contains(c.asked, text) {
		c.release()
		c.held = text
	}
}

func (c *rollout) release() {
	if c != nil {
		c.inserted(convert.Codex, convert.KindClient, c.held)
		c.held = ""
	}
}
