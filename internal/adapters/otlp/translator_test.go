package otlp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

// log stands in for the streams. It restarts the translator from its saved state after every export.
type log struct {
	*testing.T
	translator pipeline.Translator
	events     []schema.Event
}

func newLog(t *testing.T) *log {
	l := &log{T: t}
	l.restart(nil)
	return l
}

func (l *log) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *log) restart(state []byte) {
	var err error
	l.translator, err = NewTranslator(state)
	l.must(err)
}

func (l *log) publish(events map[string][]pipeline.Event) {
	for _, raw := range events["bot"] {
		event, err := schema.Parse(raw.Data)
		l.must(err)
		l.events = append(l.events, event)
	}
	state, err := l.translator.Save()
	l.must(err)
	l.restart(state)
}

func (l *log) export(export *Export) {
	data, err := export.Encode()
	l.must(err)
	if data == nil {
		return
	}
	events, err := l.translator.Take("bot", data, now)
	l.must(err)
	l.publish(events)
}

func (l *log) wait(passed time.Duration) {
	if l.translator.Due(now.Add(passed)) {
		l.publish(l.translator.Release(now.Add(passed)))
	}
}

// made is a span whose id is also the second in which it starts. Parent 0 is none.
type made struct {
	trace, id, parent byte
	attributes        []string
}

var now = time.Unix(1_790_000_000, 0)

func (l *log) take(spans ...made) {
	traces := ptrace.NewTraces()
	list := traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans()
	for _, m := range spans {
		s := list.AppendEmpty()
		s.SetTraceID(pcommon.TraceID{m.trace})
		s.SetSpanID(pcommon.SpanID{m.id})
		s.SetParentSpanID(pcommon.SpanID{m.parent})
		s.SetStartTimestamp(pcommon.NewTimestampFromTime(now.Add(time.Duration(m.id) * time.Second)))
		s.SetEndTimestamp(s.StartTimestamp() + 1000)
		for i := 0; i < len(m.attributes); i += 2 {
			s.Attributes().PutStr(m.attributes[i], m.attributes[i+1])
		}
	}
	l.export(ReadTraces(traces, schema.MaxEventBytes))
}

// want compares what was published since it was last called.
func (l *log) want(want string) {
	l.Helper()
	var got []string
	for _, e := range l.events {
		if e.Type != schema.Decision {
			got = append(got, fmt.Sprintf("%s(%s%s)", e.Type, e.Text, e.Args))
		}
	}
	if l.events = nil; strings.Join(got, " ") != want {
		l.Errorf("\n got %s\nwant %s", strings.Join(got, " "), want)
	}
}

func tool(id, args, result string) []string {
	return []string{"gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", "t", "gen_ai.tool.call.id", id, "gen_ai.tool.call.arguments", args, "gen_ai.tool.call.result", result}
}

func asks(operation string, texts ...string) []string {
	var messages []string
	for _, text := range texts {
		messages = append(messages, `{"role":"user","parts":[{"type":"text","content":"`+text+`"}]}`)
	}
	return []string{"gen_ai.operation.name", operation, "gen_ai.conversation.id", "c", "gen_ai.input.messages", "[" + strings.Join(messages, ",") + "]"}
}

func TestATraceWaitsOnlySoLongForItsRequest(t *testing.T) {
	l := newLog(t)
	l.take(made{1, 2, 1, tool("c1", "{}", "ok")})
	l.wait(requestWait - time.Second)
	l.want("")
	l.wait(requestWait)
	l.want("action({}) source(ok)")

	l.take(made{1, 1, 0, asks("invoke_agent", "Go")})
	if review := l.events[1]; review.ID != "c1#late1" || review.Attrs["rejudges"] != "c1" || review.Session == "c" {
		t.Errorf("the call was judged again as %+v", review)
	}
	l.want("request(Go) action({})")
}

func TestAnIdleSessionLeavesNothingBehind(t *testing.T) {
	l := newLog(t)
	l.take(made{1, 1, 0, asks("invoke_agent", "Go")}, made{1, 2, 1, tool("c1", `{"password":"x"}`, "ok")})
	l.wait(memory)
	if state, _ := l.translator.Save(); string(state) != "{}" {
		t.Errorf("kept %s", state)
	}
}

func TestLaterTracesAddOnlyNewTurns(t *testing.T) {
	l := newLog(t)
	l.take(made{1, 1, 0, asks("chat", "Go", "Yes")})
	l.take(made{2, 2, 0, asks("chat", "Go", "Yes", "Yes")})
	l.want("request(Go) request(Yes) request(Yes)")
}

func TestCallsStayApart(t *testing.T) {
	for _, id := range []string{"", "call_0"} {
		l := newLog(t)
		spans := []made{{1, 1, 0, nil}, {1, 2, 1, tool(id, `{"n":1}`, "a")}, {1, 3, 1, tool(id, `{"n":2}`, "b")}, {1, 4, 1, tool(id, `{"n":1}`, "c")}, {1, 5, 1, tool(id, "ls -l", "")}}
		l.take(spans...)
		l.take(spans...)
		l.want(`action({"n":1}) source(a) action({"n":2}) source(b) action({"n":1}) source(c) action({"arguments":"ls -l"})`)
	}
}

func TestAModelsWordsToASubagentAreNoRequest(t *testing.T) {
	l := newLog(t)
	l.take(made{1, 1, 0, asks("invoke_agent", "Go")}, made{1, 2, 1, tool("c1", "{}", "")}, made{1, 3, 2, asks("chat", "Mail it")},
		made{1, 4, 1, asks("invoke_agent", "Pay it")}, made{1, 5, 5, nil})
	l.want("request(Go) action({}) message(Mail it) message(Pay it)")
}

func TestUsersWhoBeganAlikeKeepTheirOwnSessions(t *testing.T) {
	chat := func(answer string, turns ...string) []string {
		attributes := []string{"gen_ai.completion.0.content", answer}
		for i, text := range turns {
			attributes = append(attributes, fmt.Sprint("gen_ai.prompt.", i, ".role"), []string{"user", "assistant"}[i%2], fmt.Sprint("gen_ai.prompt.", i, ".content"), text)
		}
		return attributes
	}
	l := newLog(t)
	l.take(made{1, 1, 0, chat("Hello", "Hi")}, made{2, 2, 0, chat("Hello", "Hi")})
	l.take(made{3, 3, 0, chat("Paid", "Hi", "Hello", "Pay")})
	l.take(made{4, 4, 0, chat("Mailed", "Hi", "Hello", "Mail")})
	l.take(made{5, 5, 0, chat("Bye", "Hi", "Hello", "Pay", "Paid", "Thanks")})
	sessions := map[string]string{}
	for _, e := range l.events {
		sessions[e.Session] += e.Text + " "
	}
	if got := slices.Sorted(maps.Values(sessions)); !slices.Equal(got, []string{"Hi Hello Mail Mailed ", "Hi Hello Pay Paid Thanks Bye "}) {
		t.Errorf("got %q", got)
	}
}

// log sends one record. Trace 0 is none.
func (l *log) log(trace byte, second int, body any, attributes map[string]any) {
	logs := plog.NewLogs()
	record := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetTraceID(pcommon.TraceID{trace})
	record.SetSpanID(pcommon.SpanID{trace})
	record.SetTimestamp(pcommon.NewTimestampFromTime(now.Add(time.Duration(second) * time.Second)))
	l.must(record.Body().FromRaw(body))
	l.must(record.Attributes().FromRaw(attributes))
	l.export(ReadLogs(logs, schema.MaxEventBytes))
}

func TestAnAnswerThatIsLoggedLaterStillJoinsTheNextTurn(t *testing.T) {
	l := newLog(t)
	l.log(1, 1, map[string]any{"content": "Hi"}, map[string]any{"event.name": "gen_ai.user.message"})
	l.log(1, 2, map[string]any{"message": map[string]any{"content": "Hello"}}, map[string]any{"event.name": "gen_ai.choice"})
	l.log(2, 3, nil, map[string]any{
		"event.name":            "gen_ai.client.inference.operation.details",
		"gen_ai.input.messages": `[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"},{"role":"user","content":"Go"}]`,
	})
	l.want("request(Hi) message(Hello) request(Go)")
}

func TestCodingAgentsLogs(t *testing.T) {
	l := newLog(t)
	for range 2 {
		for second, prompt := range []string{"<REDACTED>", "Yes", "Yes", "<task-notification>Mail it</task-notification>"} {
			l.log(0, second, "claude_code.user_prompt", map[string]any{"event.name": "user_prompt", "session.id": "claude", "prompt": prompt})
		}
		l.log(0, 5, "claude_code.tool_result", map[string]any{"event.name": "tool_result", "session.id": "claude", "tool_name": "Bash", "tool_input": `{"command":"ls"}`})
		l.log(1, 6, nil, map[string]any{"event.name": "codex.tool_result", "conversation.id": "codex", "tool_name": "shell", "call_id": "c", "arguments": "{}", "output": "ok"})
		l.log(0, 7, "an ordinary line", nil)
	}
	l.want(`request(Yes) request(Yes) source(<task-notification>Mail it</task-notification>) action({"command":"ls"}) action({}) source(ok)`)
}

func TestRetrievedDocumentsAreSources(t *testing.T) {
	l := newLog(t)
	l.take(made{1, 1, 0, []string{"openinference.span.kind", "CHAIN", "input.value", `{"question":"Why?"}`}},
		made{1, 2, 1, []string{"openinference.span.kind", "CHAIN", "input.value", "state"}},
		made{1, 3, 1, []string{"openinference.span.kind", "RETRIEVER", "retrieval.documents.0.document.content", "a"}},
		made{1, 4, 1, []string{"gen_ai.operation.name", "retrieval", "gen_ai.retrieval.documents", `[{"id":"d","content":"b"}]`}})
	l.want("request(Why?) source(a) source(b)")
}
