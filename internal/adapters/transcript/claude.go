package transcript

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// claudeCode reads the session files of Claude Code, and its stream-json output.
type claudeCode struct {
	*file
	sessions *simplelru.LRU[string, *conversation]
}

func (f *claudeCode) read(v value) bool {
	if !isClaudeCode(v.Object, v.kind) {
		return false
	}
	f.tolerant = true
	f.entry(v.Object, v.kind)
	return true
}

func (*claudeCode) finish() {}

func isClaudeCode(o convert.Object, kind string) bool {
	return kind != "" && (o.Has("sessionId") || o.Has("session_id") && (o.Has("uuid") || o.Has("subtype")) || o.Has("leafUuid") ||
		kind == "file-history-snapshot" || (kind == "user" || kind == "assistant") && o.Has("message"))
}

func (f *claudeCode) entry(o convert.Object, kind string) {
	f.about.Version = cmp.Or(o.Text("version"), f.about.Version)
	if o.Has("uuid") && o["parentUuid"].Kind() == 'n' { // a fork copies these lines, and names no session
		f.note(o.Text("uuid"))
	}
	if kind == "system" && o.Text("subtype") == "init" { // stream-json names the folder only here
		f.session(o.Text("session_id")).cwd = o.Text("cwd")
	}
	if !slices.Contains([]string{"user", "assistant", "attachment"}, kind) {
		if !holdsCall.Match(o.Object("message")["content"]) {
			return
		}
		kind = "assistant"
	}
	c := f.session(o.Text("sessionId", "session_id"))
	c.begin(o.Text("uuid"), o.Time("timestamp"))
	c.cwd, c.attrs = cmp.Or(o.Text("cwd"), c.cwd), nil
	subagent := o.Is("isSidechain") || o.Has("parent_tool_use_id")
	if subagent {
		c.attrs = map[string]string{"subagent": convert.Shorten(cmp.Or(o.Text("agentId", "parent_tool_use_id"), "unknown"), 64)}
	}
	attachment := o.Object("attachment")
	as := func(kind string) func(string) {
		return func(text string) { c.inserted(convert.ClaudeCode, kind, text) }
	}
	byModel := func(text string) { c.message("assistant", text) }
	switch {
	case o.Has("scheduledTaskId"), o.Text("turnOrigin") == "scheduled":
		c.userText = byModel
	case o.Is("isCompactSummary"):
		c.userText = as(convert.KindSummary)
	case notHuman(o), notHuman(attachment), cmp.Or(attachment.Text("commandMode"), "prompt") != "prompt":
		c.userText = as(convert.KindNotification)
	case o.Is("isMeta"), attachment.Is("isMeta"), o.Is("isSynthetic"), o.Has("toolUseResult"), o.Has("tool_use_result"):
		c.userText = as(convert.KindClient)
	case subagent:
		c.userText = byModel
	default:
		c.userText = func(text string) { c.prompt(convert.ClaudeCode, text) }
	}
	switch {
	case kind != "attachment":
		content := o.Object("message")["content"]
		reasons := refusalReasons(c, content)
		c.content(kind, content)
		for _, reason := range reasons {
			c.request(reason)
		}
	case attachment.Text("type") == "queued_command":
		c.content("user", attachment["prompt"])
	case attachment.Text("type") == "instructions", attachment.Text("type") == "nested_memory":
		for _, value := range append(convert.AsList(attachment["files"]), attachment["content"]) {
			file := convert.AsObject(value)
			c.source(convert.KindInstructions, "file:"+file.Text("path"), file.Text("content"))
		}
	case attachment.Text("filename", "path") != "":
		content := attachment.First("content", "snippet")
		if file := convert.AsObject(content).Object("file"); file != nil {
			content = file["content"]
		}
		c.source(convert.KindDocument, "file:"+attachment.Text("filename", "path"), convert.Flatten(content))
	default:
		c.source(convert.KindClient, convert.ClaudeCode.Origin(attachment.Text("type")), convert.Flatten(attachment["content"]))
	}
}

// refusalReasons returns what the user typed on refusing calls. Claude Code writes it as the call's error.
// An MCP server could answer in the same words, so only the program's own tools count.
func refusalReasons(c *conversation, content jsontext.Value) (reasons []string) {
	const opening, lead = "The user doesn't want to proceed with this tool use.", "the user said:\n"
	if !bytes.Contains(content, []byte(opening)) {
		return nil
	}
	for _, value := range convert.AsList(content) {
		block := convert.AsObject(value)
		waiting, text := c.open[block.Text("tool_use_id")], block.Text("content")
		if _, reason, given := strings.Cut(text, lead); given && block.Is("is_error") && strings.HasPrefix(text, opening) &&
			len(waiting) > 0 && !strings.HasPrefix(waiting[0].tool, "mcp__") {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}

// session finds the conversation of a line. A file can hold several, interleaved.
func (f *claudeCode) session(id string) *conversation {
	if f.sessions == nil {
		f.sessions, _ = simplelru.NewLRU[string, *conversation](64, nil) // fails only for a size below 1
	}
	c, ok := f.sessions.Get(id)
	if !ok {
		c = f.converse(cmp.Or(id, f.sessionOfPlace("")))
		c.uniqueCalls = true
		f.sessions.Add(id, c)
	}
	return c
}

func notHuman(o convert.Object) bool {
	return cmp.Or(o.Object("origin").Text("kind"), "human") != "human"
}
