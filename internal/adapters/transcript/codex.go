package transcript

import (
	"cmp"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// codex reads a rollout file. Its user-role items mix prompts with inserted text,
// so only an event_msg proves that a person typed something.
type codex struct {
	*conversation
	forkedFrom string
	subagent   bool
	asked      string // the prompt of this turn, until the model answers
	held       string // user-role text that an event_msg may yet claim
}

func (f *file) codexLine(o convert.Object, kind string) {
	payload := o.Object("payload")
	// A fork copies its parent's history, with the parent's session_meta.
	if id := payload.Text("id"); kind == "session_meta" && id != "" && (f.codex == nil || id != f.codex.forkedFrom) {
		f.startCodex(id)
		f.codex.forkedFrom, f.codex.subagent = payload.Text("forked_from_id"), payload.Object("source").Has("subagent")
	} else if f.codex == nil {
		f.startCodex(f.sessionOfPlace(o.Text("timestamp")))
	}
	c := f.codex
	if kind == "compacted" || kind == "response_item" && payload.Text("role") != "user" {
		c.release()
		c.asked = ""
	}
	c.begin("", o.Time("timestamp"))
	switch kind {
	case "session_meta", "turn_context":
		c.cwd = cmp.Or(payload.Text("cwd"), c.cwd)
	case "response_item":
		c.item(payload)
	case "compacted":
		c.source(convert.KindSummary, "codex:"+convert.KindSummary, payload.Text("message"))
	case "event_msg":
		if payload.Text("type") == "user_message" {
			c.typed(payload.Text("message"))
		} else if item := payload.Object("item"); payload.Text("type") == "item_completed" && item.Text("type") == "UserMessage" {
			c.typed(typedText(item))
		}
	}
}

func (f *file) startCodex(session string) {
	f.codex.release()
	f.codex = &codex{conversation: f.converse(session)}
	f.codex.userText = f.codex.userItem
}

func typedText(item convert.Object) string {
	var texts []string
	for _, part := range convert.AsList(item["content"]) {
		if text := convert.AsObject(part).Text("text"); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c *codex) typed(text string) {
	if strings.Contains(text, c.held) {
		c.held = ""
	}
	if text == c.asked {
		return // some versions write both kinds of event_msg
	}
	if c.asked = text; c.subagent {
		c.message("assistant", text)
	} else {
		c.request(text)
	}
}

func (c *codex) userItem(text string) {
	if kind := convert.Inserted("codex", text); kind != "" {
		c.source(kind, "codex:"+kind, text)
	} else if !strings.Contains(c.asked, text) {
		c.release()
		c.held = text
	}
}

func (c *codex) release() {
	if c != nil {
		c.source(convert.KindClient, "codex:"+convert.KindClient, c.held)
		c.held = ""
	}
}
