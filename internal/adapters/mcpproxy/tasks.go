package mcpproxy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// maxTasks bounds the tasks whose calls are remembered. The result of another is still a source.
const maxTasks = 10_000

// taskOf returns the task that a server has made of a call, or nil. Revisions differ in where they put it.
func taskOf(result convert.Object) convert.Object {
	if result.Text("resultType") == "task" && result.Has("taskId") {
		return result
	}
	if task := result.Object("task"); task.Has("taskId") {
		return task
	}
	return nil
}

// callOf returns the call that began a task. For an unknown task it has only a session.
func (p *proxy) callOf(taskID, session string) schema.Event {
	if action, known := p.tasks.Get(taskID); known {
		return action
	}
	return schema.Event{Session: session}
}

// noteTask records what a task's state shows to the model. A client asks for it again and again, so ids come from content.
func (p *proxy) noteTask(task convert.Object, session string) {
	action := p.callOf(task.Text("taskId"), session)
	status := task.Text("status")
	if task.Has("result") {
		p.noteTaskResult(action, session, task["result"], status != "completed")
	} else if status == "failed" || status == "cancelled" {
		p.noteTaskResult(action, session, task["error"], true)
	}
	for _, text := range []string{task.Text("statusMessage"), convert.Flatten(task["inputRequests"])} {
		p.addOnce(schema.Event{Type: schema.Source, Session: session, Kind: convert.KindNotification, Origin: "mcp:task", Text: text})
	}
}

// noteTaskResult tells the session of the call, and also the one that asked for the result.
func (p *proxy) noteTaskResult(action schema.Event, session string, result jsontext.Value, failed bool) {
	source := schema.Event{Type: schema.Source, Session: session, Kind: convert.KindResult, Origin: "mcp:task", Text: resultText(result)}
	if action.ID == "" || action.Session != session {
		p.addOnce(source)
	}
	if action.ID != "" {
		p.addOnce(schema.Event{Type: schema.Decision, Session: action.Session, Action: action.ID, Outcome: outcomeOf(failed || convert.AsObject(result).Is("isError"))})
		source.Session, source.Call, source.Origin = action.Session, action.ID, action.Origin
		p.addOnce(source)
	}
}

func (p *proxy) addOnce(event schema.Event) {
	event.ID = "t-" + convert.Digest(string(encode(event)), p.instance)
	p.add(event)
}
