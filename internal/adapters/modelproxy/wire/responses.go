package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// notePrefix begins the id of a message that stands for a refused call.
const notePrefix = "msg_whoasked"

// Responses is OpenAI's API of that name. A refusal is a message in the call's place.
// Owe gets the output that the provider, which still has the call, will expect in the request after this response.
func Responses(judge Judge, owe func(response string, output convert.Object)) Format {
	return &responses{judge: judge, owe: owe, callAt: map[string]bool{}, settled: map[string][]object{}, seen: map[string]bool{}}
}

type responses struct {
	judge  Judge
	owe    func(string, object)
	id     string
	places places
	// callAt has the output_index and the id of each call, and is true until the call is done.
	callAt map[string]bool
	// settled has what the client got for each call_id, and seen the content of each other item.
	settled map[string][]object
	seen    map[string]bool
	// sequence is the next sequence_number, once events have been left out or added.
	sequence   int
	renumbered bool
}

// isCallItem takes an item of an unknown type for a call if it expects an answer.
func isCallItem(item object) bool {
	kind := item.Text("type")
	return isCallType(kind) || item.Has("call_id") && !strings.HasSuffix(kind, "_output") && !slices.Contains(hosted, kind)
}

func itemCall(item object) Call {
	item = with(item, fields{"role": nil}) // with one, it would be read as a message
	switch item.Text("type") {
	case "function_call", "tool_search_call":
		return Call{item, soundArguments(item["arguments"])}
	case "mcp_approval_request": // the client's yes would run it
		return Call{with(item, fields{"type": "mcp_call"}), soundArguments(item["arguments"])}
	case "custom_tool_call":
		return Call{item, item["input"].Kind() == '"'}
	case "computer_call", "local_shell_call", "shell_call", "apply_patch_call":
		ways := slices.DeleteFunc([]string{"arguments", "action", "actions", "operation"}, func(key string) bool { return !item.Has(key) })
		return Call{item, len(ways) == 1}
	}
	return Call{item, false}
}

// settle returns the items with each refused call replaced.
func (f *responses) settle(items []object) []object {
	var calls []Call
	for _, item := range items {
		f.judge.Named(item.Text("id"))
		f.judge.Named(item.Text("encrypted_content"))
		if isCallItem(item) {
			calls = append(calls, itemCall(item))
		} else {
			f.judge.Saw(item)
		}
	}
	refusals, settled := f.judge.Permit(calls), slices.Clone(items)
	for i, item := range items {
		if isCallItem(item) {
			if refusals[0] != "" {
				settled[i] = f.refuse(item, refusals[0])
			}
			refusals = refusals[1:]
		}
		f.judge.Delivered(settled[i])
	}
	return settled
}

func (f *responses) refuse(call object, refusal string) object {
	if kind := call.Text("type"); kind == "function_call" || kind == "custom_tool_call" {
		f.owe(f.id, with(nil, fields{"type": kind + "_output", "call_id": call.Text("call_id"), "output": refusal}))
	}
	id := convert.NewID(notePrefix)
	f.judge.Named(id)
	return with(nil, fields{"type": "message", "id": id, "role": "assistant", "status": "completed", "content": []object{textPart(refusal)}})
}

func textPart(text string) object {
	return with(nil, fields{"type": "output_text", "text": text, "annotations": []object{}})
}

func (f *responses) whole(reply object) (object, error) { return f.response(reply, true) }

// response returns a response that lists the calls as the client has got them, or nil if it lists none.
// A call that has not come before is judged if the response is final, and else left out.
func (f *responses) response(reply object, final bool) (object, error) {
	if id := reply.Text("id"); id != f.id {
		f.id = id
		f.judge.Named(id)
	}
	items := objects(reply["output"])
	if len(items) == 0 {
		return nil, screen(reply)
	}
	if err := screen(with(reply, fields{"output": slices.DeleteFunc(slices.Clone(items), isCallItem)})); err != nil {
		return nil, err
	}
	output, used := []object{}, map[string]int{}
	var fresh []object
	var freshAt []int
	for _, item := range items {
		isCall, id := isCallItem(item), item.Text("call_id", "id")
		switch {
		case isCall && used[id] < len(f.settled[id]):
			item = f.settled[id][used[id]]
			used[id]++
		case isCall && !final:
			continue
		case final && (isCall || !f.seen[contentOf(item)]):
			fresh, freshAt = append(fresh, item), append(freshAt, len(output))
		}
		output = append(output, item)
	}
	for i, item := range f.settle(fresh) {
		output[freshAt[i]] = item
	}
	if slices.EqualFunc(items, output, func(a, b object) bool { return string(encode(a)) == string(encode(b)) }) {
		return nil, nil
	}
	return with(reply, fields{"output": output}), nil
}

// contentOf leaves out a message's id, which gateways do not keep the same.
func contentOf(item object) string {
	return convert.Digest(item.Text("type"), cmp.Or(convert.Flatten(item["content"]), item.Text("id")))
}

func (f *responses) next(e event, out *stream) error {
	kind, item, index := e.kind(), e.Object("item"), e.Text("output_index")
	_, atCall := f.callAt["index "+index]
	_, ofCall := f.callAt["id "+e.Text("item_id")]
	switch {
	case e.Object("response") != nil:
		return f.snapshot(e, out)
	case isCallItem(item):
		f.renumbered = true
		done := kind == "response.output_item.done"
		f.callAt["index "+index], f.callAt["id "+item.Text("id")] = !done, false
		if out.keep(len(e.data)); done {
			settled, id := f.settle([]object{item})[0], item.Text("call_id", "id")
			f.settled[id] = append(f.settled[id], settled)
			f.writeItem(out, f.places.open(index), settled)
		}
		return nil
	case isCallPiece(kind), e.Has("item_id") && ofCall, item == nil && index != "" && atCall && !strings.Contains(kind, "_text."):
		f.renumbered = true
		return nil
	case HoldsCall(e.data):
		return ErrUnreadCall
	case kind == "response.output_item.added":
		f.places.open(index)
	case kind == "response.output_item.done":
		out.keep(len(e.data))
		f.seen[contentOf(item)] = true
		f.settle([]object{item})
	}
	f.write(out, f.places.move(e, "output_index"))
	return nil
}

// snapshot handles the events that carry the whole response.
func (f *responses) snapshot(e event, out *stream) error {
	if err := screen(with(e.object, fields{"response": nil})); err != nil {
		return err
	}
	changed, err := f.response(e.Object("response"), e.kind() == "response.completed")
	if err != nil {
		return err
	}
	if changed != nil {
		e = e.with(fields{"response": changed})
	}
	if slices.Contains([]string{"response.completed", "response.incomplete", "response.failed"}, e.kind()) {
		clear(f.callAt)
	}
	f.write(out, e)
	return nil
}

func (f *responses) write(out *stream, e event) {
	if f.renumbered && !e.isDone() {
		e = e.with(fields{"sequence_number": f.sequence})
	}
	number, _ := strconv.Atoi(e.Text("sequence_number"))
	f.sequence = number + 1
	out.write(e)
}

// writeItem writes the events by which the provider would have sent an item.
func (f *responses) writeItem(out *stream, index int, item object) {
	write := func(name string, values fields) {
		values["output_index"] = index
		if values["item"] == nil {
			values["item_id"] = item.Text("id")
		}
		f.write(out, newEvent("response."+name, values))
	}
	begin := func(key string, empty any) {
		write("output_item.added", fields{"item": with(item, fields{key: empty, "status": "in_progress"})})
	}
	switch item.Text("type") {
	case "message":
		text := convert.Flatten(item["content"])
		begin("content", []object{})
		write("content_part.added", fields{"content_index": 0, "part": textPart("")})
		write("output_text.delta", fields{"content_index": 0, "delta": text, "logprobs": []object{}})
		write("output_text.done", fields{"content_index": 0, "text": text, "logprobs": []object{}})
		write("content_part.done", fields{"content_index": 0, "part": textPart(text)})
	case "function_call":
		begin("arguments", "")
		write("function_call_arguments.delta", fields{"delta": item["arguments"]})
		write("function_call_arguments.done", fields{"name": item["name"], "arguments": item["arguments"]})
	case "custom_tool_call":
		begin("input", "")
		write("custom_tool_call_input.delta", fields{"delta": item["input"]})
		write("custom_tool_call_input.done", fields{"input": item["input"]})
	default:
		write("output_item.added", fields{"item": item})
	}
	write("output_item.done", fields{"item": item})
}

func (f *responses) unfinished() bool {
	for _, waits := range f.callAt {
		if waits {
			return true
		}
	}
	return false
}

func (f *responses) failure(message string) event {
	problem := convert.AsObject(ErrorBody(message)).Object("error")
	return newEvent("error", fields{"code": problem["type"], "message": problem["message"], "error": problem, "sequence_number": f.sequence})
}

// MendInput returns a Responses request that the provider will take after a refusal, or nil if it needs no change.
// It answers the refused calls that the provider keeps, and takes out the ids of our own messages, which it does not know.
func MendInput(request convert.Object, owed []convert.Object) []byte {
	items := objects(request["input"])
	isNote := func(item object) bool { return strings.HasPrefix(item.Text("id"), notePrefix) }
	if len(owed) == 0 && !slices.ContainsFunc(items, isNote) {
		return nil
	}
	if request["input"].Kind() == '"' {
		items = []object{with(nil, fields{"role": "user", "content": request["input"]})}
	}
	mended := slices.Clone(owed)
	for _, item := range items {
		if !isNote(item) {
			mended = append(mended, item)
		} else if item.Has("content") {
			mended = append(mended, with(item, fields{"id": nil}))
		}
	}
	return encode(with(request, fields{"input": mended}))
}
