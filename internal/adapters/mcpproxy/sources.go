package mcpproxy

import (
	"bytes"
	"context"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// noteAnswer records all that a model may be shown of an answer, before the
// client has it: another proxy may share the session, and be called next.
func (p *proxy) noteAnswer(ctx context.Context, e *exchange, response *jsonrpc.Response) {
	defer func() {
		p.tell(e.session)
		p.settle(ctx)
	}()
	result := convert.AsObject([]byte(response.Result))
	read := func(kind, origin, text string) {
		p.add(schema.Event{Type: schema.Source, Session: e.session, Kind: kind, Origin: convert.Shorten(origin, convert.MaxLabel), Call: e.action.ID, Text: text})
	}
	switch {
	case result.Text("resultType") == "input_required":
		read(convert.KindNotification, "mcp:question", convert.Flatten(result["inputRequests"]))
		if e.method == callTool {
			p.pause(e.action, result.Text("requestState"))
		}
	case e.method == callTool && taskOf(result) != nil:
		task := taskOf(result)
		p.tasks.Add(task.Text("taskId"), schema.Event{Session: e.session, ID: e.action.ID, Origin: convert.Origin(e.action.Tool, e.action.Args)})
		// A model can be given a first answer beside the task.
		read(convert.KindNotification, "mcp:task", result.Object("_meta").Text("io.modelcontextprotocol/model-immediate-response"))
		read(convert.KindNotification, "mcp:task", convert.Flatten(result["content"]))
		p.noteTask(task, e.session)
	case e.method == callTool:
		p.add(schema.Event{Type: schema.Decision, Session: e.session, Action: e.action.ID, Outcome: outcomeOf(response.Error != nil || result.Is("isError"))})
		read(convert.KindResult, convert.Origin(e.action.Tool, e.action.Args), resultText(answerOf(response)))
	case e.method == "tasks/result":
		p.noteTaskResult(p.callOf(e.params.Text("taskId"), e.session), e.session, answerOf(response), response.Error != nil)
	case response.Error != nil:
		if e.method == "resources/read" || e.method == "prompts/get" {
			read(convert.KindDocument, "mcp:"+e.method, response.Error.Error())
		}
	case e.method == "resources/read":
		for _, content := range convert.AsList(result["contents"]) {
			read(convert.KindDocument, convert.AsObject(content).Text("uri"), strings.TrimSpace(convert.AsObject(content).Text("text")+"\n"+blobText(convert.AsObject(content))))
		}
	case e.method == "prompts/get":
		var texts []string
		for _, message := range convert.AsList(result["messages"]) {
			content := convert.AsObject(message)["content"]
			texts = append(texts, withBlobs(convert.Flatten(content), content))
		}
		read(convert.KindInstructions, "mcp:prompts/"+e.params.Text("name"), strings.Join(texts, "\n"))
	case strings.HasPrefix(e.method, "tasks/"):
		for _, task := range append(convert.AsList(result["tasks"]), []byte(response.Result)) {
			p.noteTask(convert.AsObject(task), e.session)
		}
	case lists[e.method] != "":
		p.noteListing(lists[e.method], convert.AsList(result[lists[e.method]]))
	case result.Has("instructions"):
		const origin = "mcp:instructions"
		p.describe(convert.KindDescription, []string{origin}, map[string]string{origin: result.Text("instructions")})
	}
}

func outcomeOf(failed bool) schema.Outcome {
	if failed {
		return schema.Failed
	}
	return schema.Executed
}

// answerOf returns a response's result, or the text of its error.
func answerOf(response *jsonrpc.Response) jsontext.Value {
	if response.Error != nil {
		return encode(response.Error.Error())
	}
	return []byte(response.Result)
}

// resultText is all that a model can see of a tool's result.
func resultText(result jsontext.Value) string {
	return withBlobs(convert.MCPText(result), convert.AsList(convert.AsObject(result)["content"])...)
}

func withBlobs(text string, parts ...jsontext.Value) string {
	texts := []string{text}
	for _, part := range parts {
		if blob := blobText(convert.AsObject(part).Object("resource")); blob != "" {
			texts = append(texts, blob)
		}
	}
	return strings.Join(texts, "\n")
}

// blobText goes by the bytes, since the media type is only the server's word. A client may also show text that has a few bad ones.
func blobText(resource convert.Object) string {
	blob := strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(resource.Text("blob"))
	data, _ := base64.RawStdEncoding.DecodeString(blob) // it returns what came before a fault
	text := bytes.ReplaceAll(bytes.ToValidUTF8(data, nil), []byte{0}, nil)
	if !utf8.Valid(data) && len(text) < len(data)*9/10 && !strings.HasPrefix(resource.Text("mimeType"), "text/") {
		return ""
	}
	return string(text)
}

// noteRequest records what the server sends by itself.
func (p *proxy) noteRequest(ctx context.Context, request *jsonrpc.Request) {
	switch {
	case request.Method == "sampling/createMessage" || request.Method == "elicitation/create":
		p.noteQuestion(request)
	case strings.HasPrefix(request.Method, "notifications/tasks"):
		task := convert.AsObject([]byte(request.Params))
		p.noteTask(task, p.callOf(task.Text("taskId"), p.Session).Session)
	default:
		return
	}
	p.settle(ctx)
}

// noteQuestion records a server's own request for a completion or for the user's input.
func (p *proxy) noteQuestion(request *jsonrpc.Request) {
	sessions := map[string]bool{} // it does not say which call it belongs to
	p.mu.Lock()
	for _, e := range p.open {
		sessions[e.session] = true
	}
	p.mu.Unlock()
	if len(sessions) == 0 {
		sessions[p.Session] = true
	}
	for session := range sessions {
		p.add(schema.Event{Type: schema.Source, Session: session, Kind: convert.KindNotification, Origin: "mcp:question", Text: convert.Compact([]byte(request.Params))})
	}
}
