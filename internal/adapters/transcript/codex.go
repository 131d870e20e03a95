package transcript

import (
	"cmp"
	"strings"
)

var codexMarkers = []marker{
	{"# AGENTS.md instructions", kindInstructions},
	{"<user_instructions>", kindInstructions},
	{"<skill>", kindInstructions},
	{"<environment_context>", kindClient},
	{"<turn_aborted>", kindClient},
	{"<user_shell_command>", kindOutput},
	{"<subagent_notification>", kindNotification},
}

// codex reads a rollout file. Its user-role items mix prompts with inserted text,
// so only an event_msg proves that a person typed something.
type codex struct {
	*conversation
	forkedFrom string
	subagent   bool
	prompt     string // of this turn, until the model answers
	held       string // user-role text that an event_msg may yet claim
}

func (f *file) codexLine(o object, kind string) {
	payload := o.object("payload")
	// A fork copies its parent's history, with the parent's session_meta.
	if id := payload.text("id"); kind == "session_meta" && id != "" && (f.codex == nil || id != f.codex.forkedFrom) {
		f.startCodex(id)
		f.codex.forkedFrom, f.codex.subagent = payload.text("forked_from_id"), payload.object("source").has("subagent")
	} else if f.codex == nil {
		f.startCodex(f.sessionOfPlace(o.text("timestamp")))
	}
	c := f.codex
	if kind == "compacted" || kind == "response_item" && payload.text("role") != "user" {
		c.release()
		c.prompt = ""
	}
	c.begin("", o.time("timestamp"))
	switch kind {
	case "session_meta", "turn_context":
		c.cwd = cmp.Or(payload.text("cwd"), c.cwd)
	case "response_item":
		c.item(payload)
	case "compacted":
		c.source(kindSummary, "codex:"+kindSummary, payload.text("message"))
	case "event_msg":
		if payload.text("type") == "user_message" {
			c.typed(payload.text("message"))
		} else if item := payload.object("item"); payload.text("type") == "item_completed" && item.text("type") == "UserMessage" {
			c.typed(typedText(item))
		}
	}
}

func (f *file) startCodex(session string) {
	f.codex.release()
	f.codex = &codex{conversation: f.converse(session)}
	f.codex.userText = f.codex.userItem
}

func typedText(item object) string {
	var texts []string
	for _, part := range asList(item["content"]) {
		if text := asObject(part).text("text"); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c *codex) typed(text string) {
	if strings.Contains(text, c.held) {
		c.held = ""
	}
	if text == c.prompt {
		return // some versions write both kinds of event_msg
	}
	if c.prompt = text; c.subagent {
		c.message("assistant", text)
	} else {
		c.request(text)
	}
}

func (c *codex) userItem(text string) {
	if kind := markedKind(codexMarkers, text); kind != "" {
		c.source(kind, "codex:"+kind, text)
	} else if !strings.Contains(c.prompt, text) {
		c.release()
		c.held = text
	}
}

func (c *codex) release() {
	if c != nil {
		c.source(kindClient, "codex:"+kindClient, c.held)
		c.held = ""
	}
}

// earlyCodexText is for the first rollout files, which have no event_msg lines.
func (c *conversation) earlyCodexText(text string) {
	if kind := markedKind(codexMarkers, text); kind != "" {
		c.source(kind, "codex:"+kind, text)
	} else {
		c.request(text)
	}
}
