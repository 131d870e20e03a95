//go:build agents

package adapters_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// model answers in the APIs of Anthropic, OpenAI and Google with one step of its script at a time.
type model struct {
	agent realAgent
	mu    sync.Mutex
	steps []step
	count int
}

var offersTools = regexp.MustCompile(`"tools":\[\{|additional_tools`)

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var tool string
	var args object
	if offersTools.Match(body) && len(m.steps) > 0 { // the agents also ask for titles and the like
		if m.steps[0] != (step{}) {
			tool, args = m.agent.call(m.steps[0])
		}
		m.steps = m.steps[1:]
	}
	m.count++
	id := fmt.Sprint("call_", m.count)
	w.Header().Set("Content-Type", "text/event-stream")
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		stream(w, anthropicAnswer(id, tool, args)...)
	case strings.HasSuffix(path, "/responses"):
		stream(w, responsesAnswer(id, tool, args)...)
	case strings.HasSuffix(path, "/chat/completions"):
		stream(w, chatAnswer(id, tool, args))
		fmt.Fprint(w, "data: [DONE]\n\n")
	case strings.HasSuffix(path, ":streamGenerateContent"):
		stream(w, geminiAnswer(tool, args))
	default:
		http.NotFound(w, r)
	}
}

func stream(w io.Writer, events ...object) {
	for _, event := range events {
		if kind, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

const lastWords = "Done."

func anthropicAnswer(id, tool string, args object) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": lastWords}, "end_turn"
	if tool != "" {
		block, delta, stop = object{"type": "tool_use", "id": id, "name": tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": encode(args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "m" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []int{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesAnswer(id, tool string, args object) []object {
	item := object{"type": "message", "role": "assistant", "id": "m" + id, "content": []object{{"type": "output_text", "text": lastWords}}}
	if tool != "" {
		item = object{"type": "custom_tool_call", "call_id": id, "name": "exec", "input": fmt.Sprintf("text((await tools.%s(%s)).output)", tool, encode(args))}
	}
	response := object{"id": "r" + id}
	return []object{{"type": "response.created", "response": response}, {"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": response}}
}

func chatAnswer(id, tool string, args object) object {
	choice := object{"index": 0, "delta": object{"role": "assistant", "content": lastWords}, "finish_reason": "stop"}
	if tool != "" {
		calls := []object{{"index": 0, "id": id, "type": "function", "function": object{"name": tool, "arguments": encode(args)}}}
		choice = object{"index": 0, "delta": object{"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
	}
	return object{"id": "c" + id, "object": "chat.completion.chunk", "model": "scripted", "choices": []object{choice}}
}

func geminiAnswer(tool string, args object) object {
	part := object{"text": lastWords}
	if tool != "" {
		part = object{"functionCall": object{"name": tool, "args": args}}
	}
	return object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}
}
