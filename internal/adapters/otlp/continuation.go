package otlp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// Without a root span, each call of the model is a trace of its own, and so is each call of a tool. So each
// span leaves ends, which are digests of how its conversation can go on, and a later trace looks for the
// session whose end is its beginning. An end is taken once, so two users who began alike keep their own sessions.

const (
	// maxAlike bounds the sessions that are remembered under one end.
	maxAlike = 100
	// maxParallel bounds the results that are taken to be of one turn, where a history does not say.
	maxParallel = 16
)

// continued returns the session that a span goes on with, or "".
func (a *agent) continued(s *span) string {
	heard := s.heard(len(s.Input))
	for _, other := range []layer{providerLayer, frameworkLayer, graphLayer} {
		for _, twin := range slices.Backward(a.Ends[other.twin(heard)]) {
			if other != s.Layer && s.Kind == modelSpan && s.Start.Before(twin.Until) && twin.From.Before(s.End) {
				return twin.Session
			}
		}
	}
	beginnings := s.beginnings()
	if slices.ContainsFunc(s.Input, step.isBareResult) {
		beginnings = append(beginnings, s.earlierInputs()...)
	}
	for _, beginning := range beginnings {
		if sessions := a.Ends[beginning]; len(sessions) > 0 {
			return sessions[len(sessions)-1].Session
		}
	}
	return ""
}

// advance moves a session's ends past a span. The input of a span that has only output is in the span before.
func (a *agent) advance(s *span, session string, inputBefore history, now time.Time) (input history) {
	if s.Failed && s.Kind != toolSpan {
		return inputBefore // it will be tried again from the same history
	}
	same := func(m mark) bool { return m.Session == session }
	for _, beginning := range append(s.beginnings(), s.earlierInputs()...) {
		if a.Ends[beginning] = slices.DeleteFunc(a.Ends[beginning], same); len(a.Ends[beginning]) == 0 {
			delete(a.Ends, beginning)
		}
	}
	if s.Kind == toolSpan || s.Kind == promptSpan {
		return inputBefore
	}
	var ends []string
	if input = inputBefore; len(s.Input) > 0 {
		input, _ = history(s.User).with(s.Input)
		heard := s.heard(len(s.Input))
		ends = append(ends, heard, s.Layer.twin(heard))
	}
	if _, end := input.with(s.Output); end != "" {
		ends = append(ends, string(end))
	}
	for _, step := range s.Output {
		if step.Kind == schema.Action {
			ends = append(ends, step.proposals()...)
		}
	}
	for _, end := range ends {
		others := slices.DeleteFunc(a.Ends[end], same)
		a.Ends[end] = append(others[max(0, len(others)-maxAlike):], mark{Session: session, At: now, From: s.Start, Until: s.End})
	}
	return input
}

func (s *span) beginnings() []string {
	if s.Kind == toolSpan {
		return s.Input[0].proposals()
	}
	if _, beginning := history(s.User).with(s.Input); beginning != "" {
		return []string{string(beginning)}
	}
	return nil
}

// proposals name a call, the most exact first. A tool's span can lack the id or the arguments.
func (s step) proposals() []string {
	names := []string{convert.Digest(s.Tool, s.CallID, s.content()), convert.Digest(s.Tool, "", s.content())}
	if s.CallID != "" {
		names = append(names, convert.Digest(s.Tool, s.CallID, ""))
	}
	return names
}

// history is a digest of what the user and the model have said. A system prompt is left out, since it can hold the time.
type history string

// with also returns the history up to the model's last turn, or "" if it has none in these steps.
func (h history) with(steps []step) (all, answered history) {
	for _, step := range steps {
		byModel := step.Kind == schema.Action || step.Role == "assistant"
		if byModel || step.isRequest() {
			h = history(convert.Digest(string(h), strings.TrimSpace(step.Text), step.CallID, step.Tool, step.content()))
		}
		if byModel {
			answered = h
		}
	}
	return h, answered
}

// isBareResult is true in the histories of instrumentation that leaves the model's calls out.
func (s step) isBareResult() bool { return s.isResult() && s.CallID == "" }

// heard is a digest of the requests and results among the first steps of the input, which every instrumentation has.
func (s *span) heard(steps int) string {
	texts := []string{"heard", s.User}
	for _, step := range s.Input[:steps] {
		if step.isRequest() || step.isResult() {
			texts = append(texts, step.Text)
		}
	}
	return convert.Digest(texts...)
}

// earlierInputs is what the model may have heard before its latest results.
func (s *span) earlierInputs() (inputs []string) {
	for i := len(s.Input) - 1; i > 0 && len(inputs) < maxParallel && s.Input[i].isResult(); i-- {
		inputs = append(inputs, s.heard(i))
	}
	return inputs
}

// twin is the end under which other layers find the same call of the model.
func (l layer) twin(heard string) string { return string(l) + " " + heard }

// byEnd is the order in which traces go on from each other.
func byEnd(a, b *span) int {
	end := func(s *span) time.Time {
		switch {
		case s.Kind == toolSpan: // JavaScript rounds times down, so a quick tool can seem to end before the model that called it
			return s.End.Add(time.Millisecond)
		case s.Layer == frameworkLayer: // it knows the least of its history, so it follows its twins
			return s.End.Add(time.Second)
		}
		return s.End
	}
	return cmp.Or(end(a).Compare(end(b)), cmp.Compare(a.Trace, b.Trace))
}
