package wire

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// Messages is Anthropic's API. A refusal is a text block in the call's place.
func Messages(judge Judge) Format { return &messages{judge: judge, open: map[string]*block{}} }

type messages struct {
	Other
	judge  Judge
	open   map[string]*block
	places places
	// refused and delivered say whether any call was.
	refused, delivered bool
}

// block is one that has started and not stopped.
type block struct {
	start       object
	text, input strings.Builder
}

func (b *block) whole() object {
	switch {
	case b.input.Len() > 0 && isObject(jsontext.Value(b.input.String())):
		return with(b.start, fields{"input": jsontext.Value(b.input.String())})
	case b.input.Len() > 0:
		return with(b.start, fields{"input": b.input.String()})
	case b.text.Len() > 0:
		return with(b.start, fields{"text": b.start.Text("text") + b.text.String()})
	}
	return b.start
}

func isCallBlock(block object) bool { return isCallType(block.Text("type")) }

// settle returns the blocks with each refused call replaced.
func (f *messages) settle(blocks []object) []object {
	var calls []Call
	for _, b := range blocks {
		if message := assistant("content", []object{b}); isCallBlock(b) {
			calls = append(calls, Call{message, b.Text("type") == "tool_use" && b["input"].Kind() == '{' && soundArguments(b["input"])})
		} else {
			f.judge.Saw(message)
		}
	}
	refusals, settled := f.judge.Permit(calls), slices.Clone(blocks)
	for i, b := range blocks {
		if !isCallBlock(b) {
			continue
		}
		if refusals[0] == "" {
			f.delivered = true
		} else {
			f.refused, settled[i] = true, with(nil, fields{"type": "text", "text": refusals[0]})
		}
		refusals = refusals[1:]
	}
	f.judge.Delivered(assistant("content", settled))
	return settled
}

// ending returns a message or a delta whose stop_reason promises no call that was taken out.
func (f *messages) ending(o object) object {
	if f.refused && !f.delivered && o.Text("stop_reason") == "tool_use" {
		return with(o, fields{"stop_reason": "end_turn"})
	}
	return o
}

func (f *messages) whole(reply object) (object, error) {
	blocks := objects(reply["content"])
	if len(blocks) == 0 {
		return nil, screen(reply)
	}
	if err := screen(with(reply, fields{"content": slices.DeleteFunc(slices.Clone(blocks), isCallBlock)})); err != nil {
		return nil, err
	}
	if blocks = f.settle(blocks); !f.refused {
		return nil, nil
	}
	return f.ending(with(reply, fields{"content": blocks})), nil
}

func (f *messages) next(e event, out *stream) error {
	index := e.Text("index")
	b := f.open[index]
	switch e.kind() {
	case "message_start":
		return f.start(e, out)
	case "content_block_start":
		if b != nil && isCallBlock(b.start) {
			return errCutOff
		}
		f.open[index] = &block{start: e.Object("content_block")}
		if out.keep(len(e.data)); isCallBlock(f.open[index].start) {
			return nil
		}
		f.places.open(index)
	case "content_block_delta":
		if b == nil {
			break
		}
		delta := e.Object("delta")
		b.text.WriteString(delta.Text("text"))
		b.input.WriteString(delta.Text("partial_json"))
		if out.keep(len(delta["text"]) + len(delta["partial_json"])); isCallBlock(b.start) {
			return nil
		}
		if slices.Contains(hosted, b.start.Text("type")) && delta.Text("type") == "input_json_delta" {
			out.write(f.places.move(e, "index"))
			return nil
		}
	case "content_block_stop":
		if b == nil {
			break
		}
		delete(f.open, index)
		if settled := f.settle([]object{b.whole()}); isCallBlock(b.start) {
			writeBlock(out, f.places.open(index), settled[0])
			return nil
		}
	case "message_delta", "message_stop":
		if f.unfinished() {
			return errCutOff
		}
		if f.refused && e.Has("delta") {
			e = e.with(fields{"delta": f.ending(e.Object("delta"))})
		}
	}
	return out.pass(f.places.move(e, "index"))
}

// start also judges the calls that a message may have from its start.
func (f *messages) start(e event, out *stream) error {
	message := e.Object("message")
	if err := screen(with(e.object, fields{"message": nil})); err != nil {
		return err
	}
	changed, err := f.whole(message)
	if err != nil {
		return err
	}
	if f.places.count = len(convert.AsList(message["content"])); changed != nil {
		e = e.with(fields{"message": changed})
	}
	out.write(e)
	return nil
}

func writeBlock(out *stream, index int, b object) {
	empty, delta := fields{"text": ""}, fields{"type": "text_delta", "text": b["text"]}
	if isCallBlock(b) {
		empty, delta = fields{"input": object{}}, fields{"type": "input_json_delta", "partial_json": string(b["input"])}
	}
	out.write(newEvent("content_block_start", fields{"index": index, "content_block": with(b, empty)}))
	out.write(newEvent("content_block_delta", fields{"index": index, "delta": delta}))
	out.write(newEvent("content_block_stop", fields{"index": index}))
}

func (f *messages) unfinished() bool {
	for _, b := range f.open {
		if isCallBlock(b.start) {
			return true
		}
	}
	return false
}
