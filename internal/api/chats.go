package api

import (
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

// postChat stores what is new in a conversation, and checks the calls of its last message.
func (s *Server) postChat(c call) (any, error) {
	body, err := c.body(maxBatchBytes)
	var session string
	var history, calls []schema.Event
	if err == nil {
		session, history, calls, err = readChat(body)
	}
	if err != nil {
		return nil, s.noteRefusal(c.Context(), c.token.Name, len(body), err)
	}
	reading := s.chats.Open(c.token.Name, session, "")
	// The reply's own words come apart, so that the turn before them is still the last.
	for _, events := range splitReply(history) {
		if err := reading.Record(events, func(fresh []schema.Event) error { return s.publishChat(c, fresh) }); err != nil {
			return nil, err
		}
	}
	verdicts := []schema.Verdict{}
	for _, proposed := range calls {
		_, verdict, err := reading.Check(proposed, "", func(named schema.Event) (schema.Verdict, error) { return s.checkChatCall(c, named) })
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, verdict)
	}
	return map[string]any{"items": verdicts}, nil
}

func splitReply(events []schema.Event) [2][]schema.Event {
	start := len(events)
	for start > 0 && events[start-1].Role == "assistant" {
		start--
	}
	return [2][]schema.Event{events[:start], events[start:]}
}

func readChat(body []byte) (session string, history, calls []schema.Event, err error) {
	if !jsontext.Value(body).IsValid(lenient) {
		return "", nil, nil, invalid("the body must be JSON without duplicate keys")
	}
	chat := convert.AsObject(body)
	session, messages := convert.Shorten(chat.Text("id"), schema.MaxSessionBytes), convert.AsList(chat["messages"])
	if session == "" || len(messages) == 0 {
		return "", nil, nil, invalid(`send {"id":…,"messages":[…]}, where id names the conversation`)
	}
	// Responses lists each call as an item of its own, so all such items at the end are one message.
	last := len(messages) - 1
	for last > 0 && isCallItem(messages[last]) && isCallItem(messages[last-1]) {
		last--
	}
	chat["messages"], _ = json.Marshal(messages[:last], lenient) // they were valid
	reader := transcript.NewLive(convert.Agent{})
	history = reader.Request(chat)
	for _, message := range messages[last:] {
		events, err := reader.Message(convert.AsObject(message))
		if err != nil {
			return "", nil, nil, &problem{http.StatusRequestEntityTooLarge, "too_large", "a call of the last message is too large to judge"}
		}
		for _, event := range events {
			if event.Type == schema.Action {
				calls = append(calls, event)
			} else {
				history = append(history, event)
			}
		}
	}
	if len(calls) > maxBatchEvents {
		return "", nil, nil, &problem{http.StatusRequestEntityTooLarge, "too_large", "the last message has more than 10,000 calls"}
	}
	return session, history, calls, nil
}

func isCallItem(message jsontext.Value) bool {
	item := convert.AsObject(message)
	return item.Has("call_id") && !item.Has("output")
}

func (s *Server) publishChat(c call, events []schema.Event) error {
	var all []pipeline.Event
	for _, event := range events {
		encoded, err := emit.Encode(event)
		if err != nil {
			return invalid(err.Error())
		}
		s.OnInput(len(encoded.Data))
		all = append(all, pipeline.Event{Session: encoded.Session, Data: encoded.Data})
	}
	for batch := range slices.Chunk(all, maxBatchEvents) {
		if err := s.Pipeline.Publish(c.Context(), c.token.Name, batch...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) checkChatCall(c call, event schema.Event) (schema.Verdict, error) {
	encoded, err := emit.Encode(event)
	if err != nil {
		return schema.Verdict{}, invalid(err.Error())
	}
	s.OnInput(len(encoded.Data))
	verdict, err := s.Pipeline.Check(c.Context(), c.token.Name, pipeline.Event{Session: encoded.Session, Data: encoded.Data})
	if err != nil {
		return schema.Verdict{}, err
	}
	return *verdict, nil
}
