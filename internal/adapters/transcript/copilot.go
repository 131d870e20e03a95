package transcript

import (
	"cmp"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// copilot reads the events.jsonl of GitHub Copilot CLI.
type copilot struct {
	*file
	current *conversation
}

func (f *copilot) read(v value) bool {
	if !strings.Contains(v.kind, ".") || !v.Has("data") || !v.Has("id") || !v.Has("timestamp") {
		return false
	}
	f.tolerant = true
	data := v.Object.Object("data")
	if v.kind == "session.start" || f.current == nil {
		f.current = f.converse(cmp.Or(data.Text("sessionId"), f.sessionOfPlace(v.Text("id"))))
		f.about.Version = data.Text("copilotVersion")
	}
	c, subagent := f.current, cmp.Or(v.Text("agentId"), data.Text("parentToolCallId"))
	c.begin(v.Text("id"), v.Time("timestamp"))
	if c.cwd, c.attrs = cmp.Or(data.Object("context").Text("cwd"), c.cwd), nil; subagent != "" {
		c.attrs = map[string]string{"subagent": convert.Shorten(subagent, 64)}
	}
	switch text := data.Text("content"); v.kind {
	case "user.message":
		switch source := cmp.Or(data.Text("source"), "user"); {
		case source != "user":
			c.inserted(convert.Copilot, cmp.Or(convert.Copilot.Inserted(text), convert.KindNotification), text)
		case subagent != "":
			c.message("assistant", text)
		default:
			c.prompt(convert.Copilot, text)
		}
	case "system.message": // it holds the repository's instructions, so it is not the operator's word
		c.inserted(convert.Copilot, convert.KindInstructions, text)
	case "system.notification":
		c.inserted(convert.Copilot, convert.KindNotification, text)
	case "session.compaction_complete":
		c.inserted(convert.Copilot, convert.KindSummary, data.Text("summaryContent"))
	case "assistant.message":
		c.message("assistant", text)
		for _, value := range convert.AsList(data["toolRequests"]) {
			request := convert.AsObject(value)
			c.action(request.Text("toolCallId"), request.Text("name"), request["arguments"])
		}
	case "tool.execution_complete":
		c.result(data.Text("toolCallId"), "", cmp.Or(data.Object("result").Text("content"), data.Object("error").Text("message")))
	}
	return true
}

func (*copilot) finish() {}
