package mcpproxy

import (
	"bytes"
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// lists names the key under which each listing has its items.
var lists = map[string]string{
	"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates",
}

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
	case e.method == callTool:
		outcome, text := schema.Executed, convert.MCPText([]byte(response.Result))
		if response.Error != nil {
			text = response.Error.Error()
		}
		if response.Error != nil || result.Is("isError") {
			outcome = schema.Failed
		}
		p.add(schema.Event{Type: schema.Decision, Session: e.session, Action: e.action.ID, Outcome: outcome})
		read(convert.KindResult, convert.Origin(e.action.Tool, e.action.Args), text)
	case response.Error != nil:
		if e.method == "resources/read" || e.method == "prompts/get" {
			read(convert.KindDocument, "mcp:"+e.method, response.Error.Error())
		}
	case e.method == "resources/read":
		for _, content := range convert.AsList(result["contents"]) {
			read(convert.KindDocument, convert.AsObject(content).Text("uri"), convert.AsObject(content).Text("text"))
		}
	case e.method == "prompts/get":
		var texts []string
		for _, message := range convert.AsList(result["messages"]) {
			texts = append(texts, convert.Flatten(convert.AsObject(message)["content"]))
		}
		read(convert.KindInstructions, "mcp:prompts/"+e.params.Text("name"), strings.Join(texts, "\n"))
	case strings.HasPrefix(e.method, "tasks/"):
		read(convert.KindResult, "mcp:"+e.method, convert.MCPText([]byte(response.Result)))
	case lists[e.method] != "":
		for _, value := range convert.AsList(result[lists[e.method]]) {
			p.describe("mcp:"+lists[e.method]+"/"+convert.AsObject(value).Text("name"), prose(value))
		}
	case result.Has("instructions"):
		p.describe("mcp:instructions", result.Text("instructions"))
	}
}

// structural keys say what a tool is called and how it is called, and not what to do.
var structural = map[string]bool{"name": true, "type": true, "$schema": true, "$ref": true, "required": true, "mimeType": true, "src": true}

// prose is the text of a listed item at any depth: a parameter's description can carry an order as well as the tool's.
func prose(item jsontext.Value) string {
	var texts []string
	decoder, key := jsontext.NewDecoder(bytes.NewReader(item), convert.Lenient), ""
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return strings.Join(texts, "\n\n")
		}
		switch within, count := decoder.StackIndex(decoder.StackDepth()); {
		case token.Kind() != '"':
		case within == '{' && count%2 == 1:
			if key = token.String(); strings.Contains(key, " ") {
				texts = append(texts, key)
			}
		case !structural[key] || strings.Contains(token.String(), " "):
			texts = append(texts, token.String())
		}
	}
}

// noteQuestion records a server's own request for a completion or for the user's input.
func (p *proxy) noteQuestion(ctx context.Context, request *jsonrpc.Request) {
	if request.Method != "sampling/createMessage" && request.Method != "elicitation/create" {
		return
	}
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
	p.settle(ctx)
}
