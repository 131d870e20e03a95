package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const (
	maxBatchBytes  = 32 << 20
	maxBatchEvents = 10_000
)

type receipt struct {
	Accepted int `json:"accepted"`
}

func (s *Server) postEvents(c call) (any, error) { return s.publishEvents(c, c.token.Name) }

func (s *Server) importEvents(c call) (any, error) {
	agent := c.URL.Query().Get("agent")
	if !schema.ValidAgent(agent) {
		return nil, invalid(`agent: must be 1 to 64 letters, digits, "_" or "-"`)
	}
	return s.publishEvents(c, agent)
}

func (s *Server) publishEvents(c call, agent string) (any, error) {
	body, err := c.body(maxBatchBytes)
	var events []pipeline.Event
	if err == nil {
		events, err = s.splitEvents(body, agent)
	}
	if err != nil {
		return nil, s.noteRefusal(c.Context(), agent, len(body), err)
	}
	return receipt{len(events)}, s.Pipeline.Publish(c.Context(), agent, events...)
}

// splitEvents takes one object, an array or JSON Lines.
func (s *Server) splitEvents(body []byte, agent string) (events []pipeline.Event, err error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), lenient, jsontext.AllowDuplicateNames(true))
	for {
		next, depth := decoder.PeekKind(), decoder.StackDepth()
		if next == '[' && depth == 0 || next == ']' && depth == 1 {
			if _, err := decoder.ReadToken(); err == nil {
				continue
			}
		}
		start := len(body) - len(bytes.TrimLeft(body[decoder.InputOffset():], " \t\r\n,"))
		place := func() string {
			line := fmt.Sprintf("line %d", 1+bytes.Count(body[:start], []byte("\n")))
			if depth > 0 {
				line += fmt.Sprintf(", item %d", len(events)+1)
			}
			return line + ": "
		}
		value, err := decoder.ReadValue()
		switch {
		case errors.Is(err, io.EOF) && len(bytes.TrimSpace(body)) > 0:
			return events, nil
		case errors.Is(err, io.EOF):
			return nil, &problem{http.StatusBadRequest, "invalid_event", "the body is empty; send an event, an array or JSON Lines"}
		case err != nil:
			return nil, &problem{http.StatusBadRequest, "invalid_event", place() + "not valid JSON; nothing was taken"}
		case len(events) == maxBatchEvents:
			return nil, &problem{http.StatusRequestEntityTooLarge, "too_large", "the request has more than 10,000 events"}
		}
		data := body[start:][:len(value)]
		event, p := s.parseEvent(data, agent)
		if p != nil {
			p.Message = place() + p.Message + "; nothing was taken"
			return nil, p
		}
		events = append(events, pipeline.Event{Session: event.Session, Data: data})
	}
}

func (s *Server) parseEvent(data []byte, agent string) (schema.Event, *problem) {
	s.OnInput(len(data))
	event, err := schema.Parse(data)
	switch {
	case len(data) > schema.MaxEventBytes:
		return event, &problem{http.StatusRequestEntityTooLarge, "too_large", err.Error()}
	case err != nil:
		return event, &problem{http.StatusBadRequest, "invalid_event", err.Error()}
	case event.Agent != "" && event.Agent != agent:
		return event, &problem{http.StatusBadRequest, "wrong_agent", "agent: differs from the credential's agent, so leave it out"}
	}
	return event, nil
}

// noteRefusal records what was turned away before it reached a stream, outside any session.
// The sender is told in any case, so a flood of bad requests is not all recorded.
func (s *Server) noteRefusal(ctx context.Context, agent string, size int, err error) error {
	if p, ok := errors.AsType[*problem](err); ok && s.refusals.Allow() {
		note := &record.Record{Event: schema.Event{Type: record.Refused, Agent: agent}, Size: size, Refusal: &record.Refusal{Error: p.Code, Message: p.Message}}
		if _, err := s.Pipeline.Command(ctx, s.Pipeline.PartitionOf(agent, ""), gate.Command{Note: note}); err != nil {
			s.Log.Warn("a refusal could not be recorded", "agent", agent, "error", err)
		}
	}
	return err
}

func (s *Server) check(c call) (any, error) {
	body, err := c.body(schema.MaxEventBytes)
	var event pipeline.Event
	if err == nil {
		event, err = s.checkable(body, c.token.Name)
	}
	if err != nil {
		return nil, s.noteRefusal(c.Context(), c.token.Name, len(body), err)
	}
	return s.Pipeline.Check(c.Context(), c.token.Name, event)
}

// checkable gives the call an id if it has none, so that it can be asked about again and confirmed.
func (s *Server) checkable(body []byte, agent string) (_ pipeline.Event, err error) {
	event, p := s.parseEvent(body, agent)
	switch {
	case p != nil:
		return pipeline.Event{}, p
	case event.Type != schema.Action && event.Type != schema.Plan:
		return pipeline.Event{}, &problem{http.StatusBadRequest, "invalid_event", "type: only an action or a plan can be checked; send the rest to /v1/events"}
	case event.ID == "":
		event.ID = randomID("auto-")
		body, err = event.Encode()
	}
	return pipeline.Event{Session: event.Session, Data: body}, err
}

// sync lets a publisher wait until what it sent can be read back.
func (s *Server) sync(c call) (any, error) {
	ctx, cancel := s.untilStopping(c.Context())
	defer cancel()
	return map[string]bool{"stored": true}, s.Pipeline.Sync(ctx, StoreFollower)
}

func (s *Server) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-s.Stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
