package otlp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/schema"
)

// log stands in for the stream.
type log struct {
	*testing.T
	receiver *Receiver
	events   []schema.Event
	down     error
}

func newLog(t *testing.T) *log {
	l := &log{T: t}
	l.receiver = NewReceiver(func(_ context.Context, _ string, events ...pipeline.Event) error {
		for _, raw := range events {
			event, err := schema.Parse(raw.Data)
			if err != nil {
				t.Errorf("%s: %v", raw.Data, err)
			}
			if l.down == nil {
				l.events = append(l.events, event)
			}
		}
		return l.down
	})
	return l
}

// made is a span whose id is also the second in which it starts. Parent 0 is none.
type made struct {
	trace, id, parent byte
	attributes        []string
}

var now = time.Unix(1_790_000_000, 0)

func (l *log) take(spans ...made) error {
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
	_, err := l.receiver.Take(l.Context(), "bot", traces, now)
	return err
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
	_ = l.take(made{1, 2, 1, tool("c1", "{}", "ok")})
	_ = l.receiver.Release(t.Context(), now.Add(-time.Second))
	l.want("")
	_ = l.receiver.Release(t.Context(), now)
	l.want("action({}) source(ok)")

	_ = l.take(made{1, 1, 0, asks("invoke_agent", "Go")})
	if review := l.events[1]; review.ID != "c1#late1" || review.Attrs["rejudges"] != "c1" || review.Session == "c" {
		t.Errorf("the call was judged again as %+v", review)
	}
	l.want("request(Go) action({})")
}

func TestNothingIsLostWhenTheStreamIsDown(t *testing.T) {
	l, root := newLog(t), made{1, 1, 0, asks("invoke_agent", "Go")}
	_ = l.take(made{1, 2, 1, tool("c1", "{}", "ok")})
	if l.down = errors.New("full"); !errors.Is(l.take(root), l.down) {
		t.Error("the sender was not told")
	}
	l.down = nil
	_ = l.take(root)
	l.want("request(Go) action({}) source(ok)")
}

func TestLaterTracesAddOnlyNewTurns(t *testing.T) {
	l := newLog(t)
	_ = l.take(made{1, 1, 0, asks("chat", "Go", "Yes")})
	_ = l.take(made{2, 2, 0, asks("chat", "Go", "Yes", "Yes")})
	l.want("request(Go) request(Yes) request(Yes)")
}

func TestCallsStayApart(t *testing.T) {
	for _, id := range []string{"", "call_0"} {
		l := newLog(t)
		spans := []made{{1, 1, 0, nil}, {1, 2, 1, tool(id, `{"n":1}`, "a")}, {1, 3, 1, tool(id, `{"n":2}`, "b")}, {1, 4, 1, tool(id, `{"n":1}`, "c")}, {1, 5, 1, tool(id, "ls -l", "")}}
		_, _ = l.take(spans...), l.take(spans...)
		l.want(`action({"n":1}) source(a) action({"n":2}) source(b) action({"n":1}) source(c) action({"arguments":"ls -l"})`)
	}
}

func TestAModelsWordsToASubagentAreNoRequest(t *testing.T) {
	l := newLog(t)
	_ = l.take(made{1, 1, 0, asks("invoke_agent", "Go")}, made{1, 2, 1, tool("c1", "{}", "")}, made{1, 3, 2, asks("chat", "Mail it")},
		made{1, 4, 1, asks("invoke_agent", "Pay it")}, made{1, 5, 5, nil})
	l.want("request(Go) action({}) message(Mail it) message(Pay it)")
}

func TestRetrievedDocumentsAreSources(t *testing.T) {
	l := newLog(t)
	_ = l.take(made{1, 1, 0, []string{"openinference.span.kind", "CHAIN", "input.value", `{"question":"Why?"}`}},
		made{1, 2, 1, []string{"openinference.span.kind", "CHAIN", "input.value", "state"}},
		made{1, 3, 1, []string{"openinference.span.kind", "RETRIEVER", "retrieval.documents.0.document.content", "a"}},
		made{1, 4, 1, []string{"gen_ai.operation.name", "retrieval", "gen_ai.retrieval.documents", `[{"id":"d","content":"b"}]`}})
	l.want("request(Why?) source(a) source(b)")
}
