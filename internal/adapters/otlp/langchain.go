package otlp

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// readGraphNode reads the step of a LangGraph in which the model answers.
// It has the calls that OpenLLMetry's own span of the model leaves out.
func (s *span) readGraphNode(a attributes) {
	update := convert.AsObject(a.json("traceloop.entity.output"))
	if commands := convert.AsList(update["output"]); len(commands) == 1 {
		update = convert.AsObject(commands[0]).Object("update")
	}
	added := convert.AsList(update["messages"])
	if len(added) != 1 {
		return
	}
	if role, _ := langChainMessage(added[0]); role != "ai" {
		return
	}
	s.Kind, s.Layer = modelSpan, graphLayer
	s.Input, s.Output = langChainSteps(convert.AsList(convert.AsObject(a.json("traceloop.entity.input"))["messages"])), langChainSteps(added)
}

// langChainMessage reads a message as LangChain serialises it. Its class, such as AIMessage, gives the role.
func langChainMessage(value jsontext.Value) (role string, fields convert.Object) {
	message := convert.AsObject(value)
	class := convert.AsList(message["id"])
	if len(class) == 0 {
		return message.Text("role", "type"), message
	}
	role, _, _ = strings.Cut(convert.AsString(class[len(class)-1]), "Message")
	return strings.ToLower(role), message.Object("kwargs")
}

func langChainSteps(messages []jsontext.Value) (steps []step) {
	for _, value := range messages {
		role, fields := langChainMessage(value)
		steps = append(steps, chatMessage(fields, role)...)
	}
	return steps
}
