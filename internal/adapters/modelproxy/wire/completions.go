package wire

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// Completions is OpenAI's Chat Completions. A refusal is added to the message's text.
func Completions(judge Judge) Format {
	return &completions{judge: judge, choices: map[string]*choice{}}
}

type completions struct {
	Other
	judge   Judge
	choices map[string]*choice
	// last is the latest chunk, whose id and model the chunks that we write repeat.
	last event
}

// choice is one of the answers in a stream, since its last finish_reason.
type choice struct {
	text      strings.Builder
	calls     []*partialCall
	byIndex   map[string]*partialCall
	delivered int
	// shown is how much of the text the judge has seen.
	shown int
}

// partialCall is an entry of tool_calls, or the older function_call, while its pieces come.
type partialCall struct {
	outer, inner object
	key          string // of the inner object: "function" or "custom"
	name         string
	arguments    strings.Builder
	older, mixed bool
}

func (p *partialCall) add(piece object) {
	for key, value := range piece {
		if piece.Has(key) && string(value) != `""` {
			p.outer[key] = value
		}
	}
	for _, key := range []string{"function", "custom"} {
		inner := piece.Object(key)
		if inner == nil {
			continue
		}
		p.mixed, p.key = p.mixed || p.key != "" && p.key != key, key
		maps.Copy(p.inner, inner)
		if name := inner.Text("name"); name != p.name { // some servers repeat the name, and some divide it
			p.name += name
		}
		if arguments := inner.First(p.argumentsKey()); arguments.Kind() == '"' {
			p.arguments.WriteString(convert.AsString(arguments))
		} else {
			p.arguments.Write(arguments)
		}
	}
}

func (p *partialCall) argumentsKey() string {
	if p.key == "custom" {
		return "input"
	}
	return "arguments"
}

func (p *partialCall) call() Call {
	inner := with(p.inner, fields{"name": p.name, p.argumentsKey(): p.arguments.String()})
	if p.older {
		return chatCall("function_call", inner)
	}
	call := chatCall("tool_calls", with(p.outer, fields{"index": nil, cmp.Or(p.key, "function"): inner}))
	call.Readable = call.Readable && !p.mixed
	return call
}

func chatCall(key string, call object) Call {
	if key == "function_call" {
		return Call{assistant(key, call), soundArguments(call["arguments"])}
	}
	function, custom := call.Object("function"), call.Object("custom")
	isFunction := function != nil && custom == nil && soundArguments(function["arguments"])
	isCustom := function == nil && custom["input"].Kind() == '"'
	return Call{assistant(key, []object{call}), isFunction || isCustom}
}

// settle returns the allowed calls, and what must be added to the text for the others.
func (f *completions) settle(text string, calls []Call) (allowed []object, older object, added string) {
	for i, refusal := range f.judge.Permit(calls) {
		switch message := calls[i].Message; {
		case refusal != "":
			added += "\n\n" + refusal
		case message.Has("function_call"):
			older = message.Object("function_call")
		default:
			allowed = append(allowed, objects(message["tool_calls"])...)
		}
	}
	if text == "" {
		added = strings.TrimSpace(added)
	}
	f.judge.Delivered(with(assistant("content", text+added), callFields(allowed, older)))
	return allowed, older, added
}

func callFields(allowed []object, older object) fields {
	calls := fields{"tool_calls": nil, "function_call": nil}
	if len(allowed) > 0 {
		calls["tool_calls"] = allowed
	}
	if older != nil {
		calls["function_call"] = older
	}
	return calls
}

func endsInCalls(choice object) bool {
	return choice.Text("finish_reason") == "tool_calls" || choice.Text("finish_reason") == "function_call"
}

// withoutCalls returns the choices with no calls in the named part of each.
func withoutCalls(choices []object, part string) (bare []object) {
	for _, c := range choices {
		if c.Object(part) != nil {
			c = with(c, fields{part: with(c.Object(part), callFields(nil, nil))})
		}
		bare = append(bare, c)
	}
	return bare
}

func (f *completions) whole(reply object) (object, error) {
	choices := objects(reply["choices"])
	rest := reply
	if len(choices) > 0 {
		rest = with(reply, fields{"choices": withoutCalls(choices, "message")})
	}
	if err := screen(rest); err != nil {
		return nil, err
	}
	changed := false
	for i, c := range choices {
		message := c.Object("message")
		var calls []Call
		for _, call := range objects(message["tool_calls"]) {
			calls = append(calls, chatCall("tool_calls", call))
		}
		if len(message.Object("function_call")) > 0 {
			calls = append(calls, chatCall("function_call", message.Object("function_call")))
		}
		oddList := message.Has("tool_calls") && !message.IsList("tool_calls")
		if oddList || message.Has("function_call") && message.Object("function_call") == nil {
			return nil, ErrUnreadCall
		}
		text := convert.Flatten(message["content"])
		f.judge.Saw(assistant("content", text))
		allowed, older, added := f.settle(text, calls)
		if added == "" {
			continue
		}
		changed, choices[i] = true, with(c, fields{"message": with(with(message, fields{"content": text + added}), callFields(allowed, older))})
		if len(allowed) == 0 && older == nil && endsInCalls(c) {
			choices[i]["finish_reason"] = encode("stop")
		}
	}
	if !changed {
		return nil, nil
	}
	return with(reply, fields{"choices": choices}), nil
}

func (f *completions) next(e event, out *stream) error {
	if e.isDone() {
		for _, index := range slices.Sorted(maps.Keys(f.choices)) {
			f.release(index, out)
		}
		return out.pass(e)
	}
	choices, hasCalls := objects(e.object["choices"]), false
	for _, c := range choices {
		hasCalls = f.collect(c, out) || hasCalls
	}
	if len(choices) > 0 {
		f.last = e
	}
	if hasCalls {
		choices = withoutCalls(choices, "delta")
		e = e.with(fields{"choices": choices})
	}
	if HoldsCall(e.data) {
		return ErrUnreadCall
	}
	for i, c := range choices {
		if c.Text("finish_reason") == "" {
			continue
		}
		index := indexOf(c)
		proposed := len(f.choices[index].calls) > 0
		if proposed { // the text of this chunk goes before the calls, and its finish_reason after them
			f.write(out, with(c, fields{"finish_reason": jsontext.Value("null")}))
			choices[i] = with(c, fields{"delta": object{}})
		}
		if f.release(index, out); proposed && f.choices[index].delivered == 0 && endsInCalls(c) {
			choices[i]["finish_reason"] = encode("stop")
		}
		if proposed {
			e = e.with(fields{"choices": choices})
		}
	}
	out.write(e)
	return nil
}

func indexOf(choice object) string { return string(encode(choice.First("index"))) }

// collect reports whether the choice's delta has a field for calls.
func (f *completions) collect(part object, out *stream) bool {
	c, delta := f.choices[indexOf(part)], part.Object("delta")
	if c == nil {
		c = &choice{byIndex: map[string]*partialCall{}}
		f.choices[indexOf(part)] = c
	}
	c.text.WriteString(convert.Flatten(delta["content"]))
	out.keep(len(delta["content"]) + len(delta["tool_calls"]) + len(delta["function_call"]))
	pieces := objects(delta["tool_calls"])
	if len(delta.Object("function_call")) > 0 {
		pieces = append(pieces, with(nil, fields{"index": "older", "function": delta["function_call"]}))
	}
	for _, piece := range pieces {
		index, id := piece.Text("index"), piece.Text("id")
		call := c.byIndex[index]
		// Some servers give all calls one index, or none.
		if call == nil || id != "" && call.outer.Has("id") && id != call.outer.Text("id") {
			call = &partialCall{outer: object{}, inner: object{}, older: index == "older"}
			f.showText(c) // it is then stored while the model writes the call
			c.byIndex[index], c.calls = call, append(c.calls, call)
		}
		call.add(piece)
	}
	return delta.Has("tool_calls") || delta.Has("function_call")
}

func (f *completions) showText(c *choice) {
	f.judge.Saw(assistant("content", c.text.String()[c.shown:]))
	c.shown = c.text.Len()
}

// release judges the calls of a choice, and writes the allowed ones, each in one piece.
func (f *completions) release(index string, out *stream) {
	c := f.choices[index]
	if c.text.Len() == 0 && len(c.calls) == 0 {
		return
	}
	var calls []Call
	for _, partial := range c.calls {
		calls = append(calls, partial.call())
	}
	f.showText(c)
	allowed, older, added := f.settle(c.text.String(), calls)
	*c = choice{byIndex: map[string]*partialCall{}, delivered: c.delivered}
	write := func(delta fields) {
		f.write(out, with(nil, fields{"index": jsontext.Value(index), "delta": delta, "finish_reason": jsontext.Value("null")}))
	}
	if added != "" {
		write(fields{"content": added})
	}
	for _, call := range allowed {
		write(fields{"tool_calls": []object{with(call, fields{"index": c.delivered})}})
		c.delivered++
	}
	if older != nil {
		write(fields{"function_call": older})
		c.delivered++
	}
}

func (f *completions) write(out *stream, choice object) {
	out.write(f.last.with(fields{"choices": []object{choice}, "usage": nil}))
}

func (f *completions) unfinished() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.choices)), func(c *choice) bool { return len(c.calls) > 0 })
}

func (*completions) failure(message string) event { return event{data: ErrorBody(message)} }
