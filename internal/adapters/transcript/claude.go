package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

func isClaudeCode(o object, kind string) bool {
	return kind != "" && (o.has("sessionId") || o.has("session_id") && o.has("uuid") || o.has("leafUuid") ||
		kind == "file-history-snapshot" || (kind == "user" || kind == "assistant") && o.has("message"))
}

func (f *file) claudeLine(o object, kind string) {
	if !slices.Contains([]string{"user", "assistant", "attachment"}, kind) {
		return
	}
	c := f.claudeSession(o.text("sessionId", "session_id"))
	c.begin(o.text("uuid"), o.time("timestamp"))
	c.cwd, c.attrs = cmp.Or(o.text("cwd"), c.cwd), nil
	subagent := o.is("isSidechain") || o.has("parent_tool_use_id")
	if subagent {
		c.attrs = map[string]string{"subagent": shorten(cmp.Or(o.text("agentId", "parent_tool_use_id"), "unknown"), 64)}
	}
	attachment := o.object("attachment")
	as := func(kind string) func(string) { return func(text string) { c.source(kind, "claude-code:"+kind, text) } }
	switch {
	case o.is("isCompactSummary"):
		c.userText = as(kindSummary)
	case notHuman(o), notHuman(attachment), cmp.Or(attachment.text("commandMode"), "prompt") != "prompt":
		c.userText = as(kindNotification)
	case o.is("isMeta"), attachment.is("isMeta"), o.is("isSynthetic"), o.has("toolUseResult"):
		c.userText = as(kindClient)
	case subagent:
		c.userText = func(text string) { c.message("assistant", text) }
	default:
		c.userText = c.claudePrompt
	}
	switch {
	case kind != "attachment":
		c.content(kind, o.object("message")["content"])
	case attachment.text("type") == "queued_command":
		c.content("user", attachment["prompt"])
	case attachment.text("filename", "path") != "":
		content := attachment.first("content", "snippet")
		if file := asObject(content).object("file"); file != nil {
			content = file["content"]
		}
		c.source(kindDocument, "file:"+attachment.text("filename", "path"), flatten(content))
	default:
		c.source(kindClient, "claude-code:"+attachment.text("type"), flatten(attachment["content"]))
	}
}

// claudeSession finds the conversation of a line. A file can hold several, interleaved.
func (f *file) claudeSession(id string) *conversation {
	if f.claude == nil {
		f.claude, _ = simplelru.NewLRU[string, *conversation](64, nil) // fails only for a size below 1
	}
	c, ok := f.claude.Get(id)
	if !ok {
		c = f.converse(cmp.Or(id, f.sessionOfPlace("")))
		c.uniqueCalls = true
		f.claude.Add(id, c)
	}
	return c
}

func notHuman(o object) bool { return cmp.Or(o.object("origin").text("kind"), "human") != "human" }

// marker is how text that no person typed begins.
type marker struct{ prefix, kind string }

var claudeMarkers = []marker{
	{"<local-command-", kindOutput},
	{"<bash-stdout>", kindOutput},
	{"<bash-stderr>", kindOutput},
	{"<task-notification>", kindNotification},
	{"<teammate-message", kindNotification},
	{"<channel", kindNotification},
	{"<user-prompt-submit-hook>", kindClient},
	{"[Request interrupted by user", kindClient},
	{"This session is being continued from a previous conversation", kindSummary},
}

func markedKind(markers []marker, text string) string {
	for _, m := range markers {
		if strings.HasPrefix(strings.TrimSpace(text), m.prefix) {
			return m.kind
		}
	}
	return ""
}

// claudePrompt separates what a person typed from what Claude Code put around it.
func (c *conversation) claudePrompt(text string) {
	if kind := markedKind(claudeMarkers, text); kind != "" {
		c.source(kind, "claude-code:"+kind, text)
		return
	}
	// Inserted text can itself contain a closing tag. So all from the first
	// opening tag to the last closing one counts as inserted.
	start, end := len(text), 0
	for _, tag := range []string{"system-reminder", "ide_selection", "ide_opened_file", "ide_diagnostics"} {
		if opens := strings.Index(text, "<"+tag+">"); opens >= 0 {
			closes := strings.LastIndex(text, "</"+tag+">")
			if start = min(start, opens); closes < opens {
				end = len(text)
			}
			end = min(max(end, closes+len(tag)+3), len(text))
		}
	}
	if start < end {
		c.source(kindClient, "claude-code:"+kindClient, text[start:end])
		text = strings.TrimSpace(text[:start] + text[end:])
	}
	switch trimmed := strings.TrimSpace(text); {
	case strings.HasPrefix(trimmed, "<command-"):
		name := strings.TrimPrefix(between(text, "command-name"), "/")
		if name != "" {
			c.request(strings.TrimSpace("/" + name + " " + between(text, "command-args")))
		}
	case strings.HasPrefix(trimmed, "<bash-input>"):
		c.request("!" + between(text, "bash-input"))
	default:
		c.request(text)
	}
}

func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inner)
}
