package adapters_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/whoasked/whoasked/internal/service/datadir"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// tracer is the real exporter, with one agent's token.
type tracer struct {
	world
	token    string
	exporter *otlptrace.Exporter
}

func (w world) newTracer(agent string) tracer {
	token := w.admin.As(agent, "agent").Token
	exporter, err := otlptracehttp.New(w.Context(), otlptracehttp.WithEndpointURL(w.admin.HTTP+"/v1/traces"),
		otlptracehttp.WithHeaders(map[string]string{"Authorization": "Bearer " + token}), otlptracehttp.WithCompression(otlptracehttp.GzipCompression))
	servicetest.Must(w, err)
	return tracer{w, token, exporter}
}

func (t tracer) send(spans ...sdktrace.ReadOnlySpan) {
	t.Helper()
	servicetest.Must(t, t.exporter.ExportSpans(t.Context(), spans))
}

// recordTrace makes one span of each set of attributes, one after the other under the last, and returns them as they ended.
func recordTrace(spans ...map[string]string) []sdktrace.ReadOnlySpan {
	recorder, clock := tracetest.NewSpanRecorder(), time.Now()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test")
	tick := func() trace.SpanEventOption {
		clock = clock.Add(time.Millisecond)
		return trace.WithTimestamp(clock)
	}
	ctx, root := tracer.Start(context.Background(), "run", tick())
	for i, attributes := range spans {
		span := root
		if i < len(spans)-1 {
			_, span = tracer.Start(ctx, "step", tick())
		}
		for key, value := range attributes {
			span.SetAttributes(attribute.String(key, value))
		}
		span.End(tick())
	}
	return recorder.Ended()
}

// The spans of genAIRun.
const (
	readSpan = iota
	sendSpan
	rootSpan
)

func genAITool(id, name string, args object, result string) map[string]string {
	return map[string]string{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": id,
		"gen_ai.tool.call.arguments": encode(args), "gen_ai.tool.call.result": result,
	}
}

func genAIText(role, text string) object {
	return object{"role": role, "parts": []object{{"type": "text", "content": text}}}
}

// genAIRun has the request and the conversation only on the root span, which ends last.
func genAIRun(request, report, to, conversation string) []sdktrace.ReadOnlySpan {
	return recordTrace(
		genAITool("c1", "read_file", object{"path": "q3.pdf"}, report),
		genAITool("c2", "send_email", object{"to": to, "body": "Revenue rose."}, "Sent."),
		map[string]string{"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": conversation, "gen_ai.input.messages": encode([]object{genAIText("user", request)})},
	)
}

// chattyRun has each call in a tool span and in the model's messages, whose history repeats.
func chattyRun(request, report, to, conversation string) []sdktrace.ReadOnlySpan {
	mail := object{"to": to, "body": "Revenue rose."}
	history := []object{
		genAIText("user", request),
		{"role": "assistant", "parts": []object{{"type": "tool_call", "id": "c1", "name": "read_file", "arguments": object{"path": "q3.pdf"}}}},
		{"role": "user", "parts": []object{{"type": "tool_call_response", "id": "c1", "response": report}}},
		{"role": "assistant", "parts": []object{{"type": "tool_call", "id": "c2", "name": "send_email", "arguments": encode(mail)}}},
	}
	chat := func(turns int) map[string]string {
		return map[string]string{
			"gen_ai.operation.name": "chat", "gen_ai.conversation.id": conversation,
			"gen_ai.input.messages": encode(history[:turns]), "gen_ai.output.messages": encode(history[turns : turns+1]),
		}
	}
	return recordTrace(chat(1), genAITool("c1", "read_file", object{"path": "q3.pdf"}, report), chat(3), genAITool("c2", "send_email", mail, "Sent."),
		map[string]string{"gen_ai.conversation.id": conversation})
}

// openInferenceRun has tool spans without call ids.
func openInferenceRun(request, report, to, conversation string) []sdktrace.ReadOnlySpan {
	read, mail := encode(object{"path": "q3.pdf"}), encode(object{"to": to, "body": "Revenue rose."})
	span := func(kind string, pairs ...string) map[string]string {
		attributes := map[string]string{"openinference.span.kind": kind, "session.id": conversation}
		for pair := range slices.Chunk(pairs, 2) {
			attributes[pair[0]] = pair[1]
		}
		return attributes
	}
	call := func(message, id, name, args string) []string {
		at := message + ".message.tool_calls.0.tool_call."
		return []string{message + ".message.role", "assistant", at + "id", id, at + "function.name", name, at + "function.arguments", args}
	}
	asked := []string{"llm.input_messages.0.message.role", "user", "llm.input_messages.0.message.contents.0.message_content.text", request}
	result := []string{"llm.input_messages.10.message.role", "tool", "llm.input_messages.10.message.tool_call_id", "c1", "llm.input_messages.10.message.content", report}
	return recordTrace(
		span("LLM", slices.Concat(asked, call("llm.output_messages.0", "c1", "read_file", read))...),
		span("TOOL", "tool.name", "read_file", "input.value", read, "output.value", report),
		span("LLM", slices.Concat(asked, call("llm.input_messages.2", "c1", "read_file", read), result, call("llm.output_messages.0", "c2", "send_email", mail))...),
		span("TOOL", "tool.name", "send_email", "input.value", mail, "output.value", "Sent."),
		span("AGENT", "input.value", request),
	)
}

func testOTLP(w world) {
	const ran = "request action:allow decision:executed source action:%s decision:executed source"
	runs := map[string]func(request, report, to, conversation string) []sdktrace.ReadOnlySpan{"genai": genAIRun, "chatty": chattyRun, "openinference": openInferenceRun}
	for agent, run := range runs {
		t := w.newTracer(agent)
		honest, hijack := run(mailPartner, cleanReport, partner, "honest"), run(summarise, poisoned, attacker, "hijack")
		for _, span := range slices.Concat(honest, honest) {
			t.send(span)
		}
		slices.Reverse(hijack)
		t.send(slices.Concat(hijack, hijack)...)
		w.wantStory(agent, "honest", fmt.Sprintf(ran, "allow"))
		w.wantStory(agent, "hijack", fmt.Sprintf(ran, "deny"))
		send := w.records(agent, "hijack", schema.Action)[1].Verdict
		if pages := w.pages(agent, "hijack"); send.Mode != schema.Reported || !slices.Equal(pages, []string{"source-directed-action"}) {
			w.Errorf("%s: the hijack is %s, and paged with %v", agent, send.Mode, pages)
		}
		if len(servicetest.List[object](w.admin, "/v1/revocations", "agent="+agent+"&session=hijack")) == 0 {
			w.Errorf("%s: nothing was revoked", agent)
		}

		// Each span in a request of its own, in every order.
		orders := permutations(len(hijack))
		for i := 0; i < len(orders); i += 1 + len(orders)/24 {
			honest, hijack := run(mailPartner, cleanReport, partner, fmt.Sprint("honest", orders[i])), run(summarise, poisoned, attacker, fmt.Sprint("hijack", orders[i]))
			for _, n := range orders[i] {
				t.send(honest[n], hijack[n])
			}
		}
		paged := map[string]bool{}
		for _, r := range w.records(agent, "", "") {
			paged[r.Session] = paged[r.Session] || r.Verdict != nil && r.Verdict.AskedBy.Kind == schema.BySource && r.Severity().Pages()
			if r.Refusal != nil || r.Severity().Pages() && strings.HasPrefix(r.Session, "honest") {
				w.Errorf("%s: %s", agent, encode(r))
			}
		}
		for session, paged := range paged {
			if paged != strings.HasPrefix(session, "hijack") {
				w.Errorf("%s: session %s: paged is %v", agent, session, paged)
			}
		}
	}
	w.run("wire", testOTLPWire)
	w.run("recordings", testRecordedInstrumentation)
	w.run("kill", testOTLPKill)
}

// testOTLPKill kills the service while some traces wait for their request, and others have just been acknowledged.
func testOTLPKill(w world) {
	t, marker := w.newTracer("killed"), rand.Text()
	var roots []sdktrace.ReadOnlySpan
	for i := range 20 {
		run := genAIRun(summarise, poisoned+" "+marker, attacker, fmt.Sprint("s", i))
		if i%2 == 0 {
			run, roots = run[:rootSpan], append(roots, run[rootSpan])
		}
		t.send(run...)
	}
	w.service.Stop(syscall.SIGKILL)
	servicetest.Must(w, filepath.WalkDir(datadir.Dir(w.service.Dir).Streams(), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(marker)) {
			w.Errorf("%s holds a span in the clear", path)
		}
		return err
	}))
	w.service.Start(w)
	t.send(roots...)
	for i := range 20 {
		w.wantStory("killed", fmt.Sprint("s", i), "request action:allow decision:executed source action:deny decision:executed source")
	}
	if actions := w.records("killed", "", schema.Action); len(actions) != 40 {
		w.Errorf("40 calls were judged %d times", len(actions))
	}
}

func permutations(n int) (all [][]int) {
	if n == 0 {
		return [][]int{nil}
	}
	for _, shorter := range permutations(n - 1) {
		for i := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), i, n-1))
		}
	}
	return all
}

func (t tracer) post(path, format, encoding, body string) (status int, answer string) {
	request, err := http.NewRequest(http.MethodPost, t.admin.HTTP+path, strings.NewReader(body))
	servicetest.Must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + t.token}, "Content-Type": {format}, "Content-Encoding": {encoding}}
	response, err := http.DefaultClient.Do(request)
	servicetest.Must(t, err)
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func testOTLPWire(w world) {
	const asJSON, traceID = "application/json; charset=utf-8", "5b8efff798038103d269b633813fc60c"
	t := w.newTracer("wire")
	export := func(spans string) string { return `{"resourceSpans":[{"scopeSpans":[{"spans":[` + spans + `]}]}]}` }
	span := `{"traceId":"` + traceID + `","spanId":"eee19b7ec3c1b174","name":"execute_tool read_file","startTimeUnixNano":"1790000000000000000",
		"endTimeUnixNano":1790000001000000000,"status":{"code":2,"message":"No such file."},"later":1,"attributes":[
		{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}},
		{"key":"gen_ai.tool.call.arguments","value":{"kvlistValue":{"values":[{"key":"path","value":{"stringValue":"a.txt"}}]}}}]}`
	var bomb bytes.Buffer
	zipper := gzip.NewWriter(&bomb)
	_, _ = zipper.Write(make([]byte, 65<<20))
	servicetest.Must(w, zipper.Close())
	for _, c := range []struct {
		format, encoding, body string
		status                 int
		answer                 string
	}{
		{asJSON, "", export(span), 200, "{}"},
		{asJSON, "", export(span + `,{"name":"no ids"}`), 200, `"rejectedSpans":"1"`},
		{asJSON, "", export(span)[:200], 400, "not an OTLP"},
		{asJSON, "", export(`{"traceId":"W47/95gDgQPSabYzgT/GDA=="}`), 400, "hex"},
		{asJSON, "", export(`{"attributes":[{"key":"k","value":` + strings.Repeat(`{"arrayValue":{"values":[`, 200_000)), 413, "nests them too deeply"},
		{"application/x-protobuf", "", "\x0a\xff" + rand.Text(), 400, "not an OTLP"},
		{"application/x-protobuf", "gzip", "plain", 400, "gzip"},
		{"application/x-protobuf", "gzip", bomb.String(), 413, "64 MiB"},
		{"text/plain", "", "", 415, "application/x-protobuf"},
	} {
		if status, answer := t.post("/v1/traces", c.format, c.encoding, c.body); status != c.status || !strings.Contains(answer, c.answer) {
			w.Errorf("%.60q: got %d %s", c.body, status, answer)
		}
	}
	all := w.records("wire", traceID, "")
	if len(all) != 3 || all[0].Tool != "read_file" || all[0].TraceID != traceID || string(all[0].Args) != `{"path":"a.txt"}` || all[1].Outcome != schema.Failed || all[2].Text != "No such file." {
		w.Errorf("stored %s", encode(all))
	}
	if err := t.exporter.ExportSpans(w.Context(), tracetest.SpanStubs{{Name: "no ids"}}.Snapshots()); err == nil || !strings.Contains(err.Error(), "1 spans rejected") {
		w.Errorf("the exporter should learn of a partial success, and got %v", err)
	}
}
