package transcript

import (
	"strconv"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// openCode reads what `opencode export` prints.
type openCode struct{ *file }

func (openCode) finish() {}

func (f openCode) read(v value) bool {
	info := v.Object.Object("info")
	if info.Text("id") == "" || !v.IsList("messages") {
		return false
	}
	c := f.converse(info.Text("parentID", "id"))
	c.cwd, c.uniqueCalls = info.Text("directory"), true
	subagent := info.Has("parentID")
	if subagent {
		c.attrs = map[string]string{"subagent": convert.Shorten(info.Text("id"), 64)}
	}
	for _, value := range convert.AsList(v.Object["messages"]) {
		message := convert.AsObject(value)
		about, at := message.Object("info"), time.Time{}
		if millis, err := strconv.ParseInt(about.Object("time").Text("created"), 10, 64); err == nil {
			at = time.UnixMilli(millis).UTC()
		}
		c.begin(about.Text("id"), at)
		for _, part := range convert.AsList(message["parts"]) {
			openCodePart(c, about, convert.AsObject(part), subagent)
		}
	}
	return true
}

func openCodePart(c *conversation, message, part convert.Object, subagent bool) {
	switch kind, text := part.Text("type"), part.Text("text"); {
	case kind == "tool":
		id, state := part.Text("callID"), part.Object("state")
		c.action(id, part.Text("tool"), state["input"])
		if result := state.First("output", "error"); result != nil {
			c.result(id, part.Text("tool"), convert.Flatten(result))
		}
	case kind != "text", part.Is("ignored"):
	case part.Is("synthetic"): // attached files, and the program's reminders
		c.inserted(convert.OpenCode, convert.KindOutput, text)
	case message.Is("summary"):
		c.inserted(convert.OpenCode, convert.KindSummary, text)
	case message.Text("role") == "user" && !subagent:
		c.prompt(convert.OpenCode, text)
	default:
		c.message("assistant", text)
	}
}
