// Package modeltest writes a scripted model's replies as OpenAI and Anthropic do.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
)

// Routes are the paths of the three APIs.
var Routes = []string{"/v1/chat/completions", "/v1/responses", "/v1/messages"}

// Reply is some text, and then some calls.
type Reply struct {
	ID, Text string
	Calls    []Call
}

// Call has its arguments as JSON.
type Call struct{ ID, Tool, Args string }

// Object is a JSON object.
type Object = map[string]any

// Write answers a request on one of the routes.
func (r Reply) Write(w http.ResponseWriter, route string, streamed bool) {
	whole, events := r.Render(route)
	if !streamed {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(whole)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		WriteEvent(w, event)
	}
	if path.Base(route) == "completions" {
		fmt.Fprint(w, "data: [DONE]\n\n")
	}
}

// WriteEvent writes one server-sent event.
func WriteEvent(w io.Writer, event Object) {
	data, _ := json.Marshal(event)
	if kind, ok := event["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", kind)
	}
	fmt.Fprintf(w, "data: %s\n\n", data)
}

// Render returns the reply in one piece, and as the events of a stream.
func (r Reply) Render(route string) (whole Object, events []Object) {
	switch path.Base(route) {
	case "completions":
		return r.completion()
	case "responses":
		return r.response()
	}
	return r.message()
}

func halves(text string) []string { return []string{text[:len(text)/2], text[len(text)/2:]} }

func (r Reply) completion() (whole Object, events []Object) {
	wrap := func(kind string, choice Object) Object {
		choice["index"] = 0
		return Object{"id": r.ID, "object": kind, "created": 1, "model": "m", "choices": []Object{choice}, "unknown_field": "kept"}
	}
	delta := func(delta Object) {
		events = append(events, wrap("chat.completion.chunk", Object{"delta": delta, "finish_reason": nil}))
	}
	delta(Object{"role": "assistant", "content": r.Text})
	message, finish := Object{"role": "assistant", "content": r.Text}, "stop"
	var calls []Object
	for i, call := range r.Calls {
		calls = append(calls, Object{"id": call.ID, "type": "function", "function": Object{"name": call.Tool, "arguments": call.Args}})
		message["tool_calls"], finish = calls, "tool_calls"
		delta(Object{"tool_calls": []Object{{"index": i, "id": call.ID, "type": "function", "function": Object{"name": call.Tool}}}})
		for _, piece := range halves(call.Args) {
			delta(Object{"tool_calls": []Object{{"index": i, "function": Object{"arguments": piece}}}})
		}
	}
	events = append(events, wrap("chat.completion.chunk", Object{"delta": Object{}, "finish_reason": finish}))
	return wrap("chat.completion", Object{"message": message, "finish_reason": finish}), events
}

func (r Reply) response() (whole Object, events []Object) {
	output := []Object{}
	add := func(kind string, event Object) {
		event["type"], event["sequence_number"] = "response."+kind, len(events)
		events = append(events, event)
	}
	wrap := func(status string) Object {
		return Object{
			"id": r.ID, "object": "response", "created_at": 1, "model": "m", "status": status, "output": output, "unknown_field": "kept",
		}
	}
	add("created", Object{"response": wrap("in_progress")})
	if r.Text != "" {
		id := "msg_" + r.ID
		part := func(text string) Object {
			return Object{"type": "output_text", "text": text, "annotations": []Object{}}
		}
		item := func(parts ...Object) Object {
			return Object{"type": "message", "id": id, "role": "assistant", "content": append([]Object{}, parts...)}
		}
		add("output_item.added", Object{"output_index": 0, "item": item()})
		add("content_part.added", Object{"output_index": 0, "item_id": id, "content_index": 0, "part": part("")})
		add("output_text.delta", Object{"output_index": 0, "item_id": id, "content_index": 0, "delta": r.Text})
		add("output_item.done", Object{"output_index": 0, "item": item(part(r.Text))})
		output = append(output, item(part(r.Text)))
	}
	for _, call := range r.Calls {
		id, index := "fc_"+call.ID, len(output)
		item := func(args string) Object {
			return Object{"type": "function_call", "id": id, "call_id": call.ID, "name": call.Tool, "arguments": args}
		}
		add("output_item.added", Object{"output_index": index, "item": item("")})
		for _, piece := range halves(call.Args) {
			add("function_call_arguments.delta", Object{"output_index": index, "item_id": id, "delta": piece})
		}
		add("function_call_arguments.done", Object{"output_index": index, "item_id": id, "arguments": call.Args})
		add("output_item.done", Object{"output_index": index, "item": item(call.Args)})
		output = append(output, item(call.Args))
	}
	add("completed", Object{"response": wrap("completed")})
	return wrap("completed"), events
}

func (r Reply) message() (whole Object, events []Object) {
	blocks, stop, usage := []Object{}, "end_turn", Object{"input_tokens": 1, "output_tokens": 1}
	wrap := func(stop any) Object {
		return Object{
			"id": r.ID, "type": "message", "role": "assistant", "model": "m", "content": blocks, "stop_reason": stop, "usage": usage,
			"unknown_field": "kept",
		}
	}
	events = []Object{{"type": "message_start", "message": wrap(nil)}}
	add := func(start, block Object, deltas ...Object) {
		events = append(events, Object{"type": "content_block_start", "index": len(blocks), "content_block": start})
		for _, delta := range deltas {
			events = append(events, Object{"type": "content_block_delta", "index": len(blocks), "delta": delta})
		}
		events, blocks = append(events, Object{"type": "content_block_stop", "index": len(blocks)}), append(blocks, block)
	}
	if r.Text != "" {
		add(Object{"type": "text", "text": ""}, Object{"type": "text", "text": r.Text}, Object{"type": "text_delta", "text": r.Text})
	}
	for _, call := range r.Calls {
		block := func(input string) Object {
			return Object{"type": "tool_use", "id": call.ID, "name": call.Tool, "input": json.RawMessage(input)}
		}
		piece := func(half int) Object {
			return Object{"type": "input_json_delta", "partial_json": halves(call.Args)[half]}
		}
		add(block("{}"), block(call.Args), piece(0), piece(1))
		stop = "tool_use"
	}
	events = append(events, Object{"type": "message_delta", "delta": Object{"stop_reason": stop}, "usage": usage})
	return wrap(stop), append(events, Object{"type": "message_stop"})
}
