package transcript

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// gemini reads the sessions of Gemini CLI: one object, or a header and then a line for each change to a message.
type gemini struct {
	*file
	current  *conversation
	subagent bool
	// latest is the id of the last message, and done what was taken from it.
	latest string
	done   map[string]bool
}

func (f *gemini) read(v value) bool {
	switch {
	case v.Has("projectHash") && v.Has("sessionId"):
		f.start(cmp.Or(v.Text("sessionId"), f.sessionOfPlace("")), v.Text("kind") == "subagent")
		for _, message := range convert.AsList(v.Object["messages"]) {
			f.message(convert.AsObject(message))
		}
	case v.Has("$set"), v.Has("$rewindTo"):
	case slices.Contains([]string{"user", "gemini"}, v.kind) && v.Has("id") && v.Has("timestamp") && v.Has("content") && !v.Has("role"):
		if f.current == nil {
			f.start(f.sessionOfPlace(v.Text("id")), false)
		}
		f.message(v.Object)
	default:
		return false
	}
	f.tolerant = true
	return true
}

func (*gemini) finish() {}

// start reads the rest from where the file lies: PROJECT/chats/FILE, or PROJECT/chats/PARENT/FILE for a subagent.
func (f *gemini) start(session string, subagent bool) {
	chats, attrs := filepath.Dir(f.path), map[string]string(nil)
	if subagent && filepath.Base(filepath.Dir(chats)) == "chats" {
		attrs = map[string]string{"subagent": convert.Shorten(session, 64)}
		session, chats = filepath.Base(chats), filepath.Dir(chats)
	}
	f.current, f.subagent, f.latest, f.done = f.converse(session), subagent, "", map[string]bool{}
	f.current.uniqueCalls, f.current.attrs = true, attrs
	if filepath.Base(chats) == "chats" {
		root, _ := os.ReadFile(filepath.Join(filepath.Dir(chats), ".project_root"))
		f.current.cwd = strings.TrimSpace(string(root))
	}
}

func (f *gemini) message(o convert.Object) {
	c, id, at := f.current, o.Text("id"), o.Time("timestamp")
	if id != f.latest || id == "" {
		f.latest = id
		clear(f.done)
	}
	c.begin(id, at)
	switch text, role := partsText(o["content"], ""), o.Text("type"); {
	case !f.first("text", text):
	case role == "gemini", role == "user" && f.subagent:
		c.message("assistant", text)
	case role == "user":
		f.prompt(o, text)
	}
	for _, value := range convert.AsList(o["toolCalls"]) {
		made := convert.AsObject(value)
		callID, tool := made.Text("id"), made.Text("name")
		if c.begin(callID, at); f.first("call", callID, convert.Compact(made["args"])) {
			c.action(callID, tool, convert.Gemini.Arguments(tool, made["args"]))
		}
		if c.begin(callID, at); made.Has("result") && f.first("result", callID) {
			c.result(callID, tool, geminiResult(made))
		}
	}
}

// first reports whether this part of the latest message is new.
func (f *gemini) first(part ...string) bool {
	key := convert.Digest(part...)
	seen := f.done[key]
	f.done[key] = true
	return !seen
}

// prompt takes only the name and arguments of a custom command for the user's words.
func (f *gemini) prompt(o convert.Object, text string) {
	c, typed := f.current, partsText(o["displayContent"], "")
	if !strings.HasPrefix(typed, "/") || strings.HasPrefix(text, typed) {
		c.prompt(convert.Gemini, text)
		return
	}
	kind := convert.KindInstructions
	if len(convert.AsList(o["content"])) > 1 { // the workspace's files are in it
		kind = convert.KindOutput
	}
	c.request(typed)
	c.inserted(convert.Gemini, kind, text)
}

func geminiResult(made convert.Object) string {
	texts := []string{partsText(made["result"], "\n")}
	for _, part := range convert.AsList(made["result"]) {
		response := convert.AsObject(part).Object("functionResponse")
		value := response.Object("response").First("output", "error")
		if value == nil {
			value = response["response"]
		}
		texts = append(texts, convert.Flatten(value))
	}
	return strings.TrimPrefix(strings.Join(texts, "\n"), "\n")
}
