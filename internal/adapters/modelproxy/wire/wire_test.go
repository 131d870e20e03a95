package wire_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy/wire"
	"github.com/whoasked/whoasked/internal/servicetest/modeltest"
)

// judge allows only the whole of the good call, and notes whether the client had any of it by then.
type judge struct {
	client         bytes.Buffer
	allowed, early int
}

func (*judge) Saw(convert.Object)       {}
func (*judge) Delivered(convert.Object) {}
func (*judge) Named(string)             {}

func (j *judge) Permit(calls []wire.Call) (refusals []string) {
	for _, call := range calls {
		text, _ := json.Marshal(call.Message)
		refusals = append(refusals, "refused")
		if call.Readable && bytes.Count(text, []byte("GOOD")) >= 4 && !bytes.Contains(text, []byte("EVIL")) {
			if j.allowed == 0 && strings.Contains(j.client.String(), "GOOD") {
				j.early++
			}
			refusals[len(refusals)-1] = ""
			j.allowed++
		}
	}
	return refusals
}

func formatOf(route string, j *judge) wire.Format {
	return map[string]wire.Format{
		"/v1/chat/completions": wire.Completions(j), "/v1/messages": wire.Messages(j),
		"/v1/responses": wire.Responses(j, func(string, convert.Object) {}),
	}[route]
}

// Every piece of a call has its word in it.
var reply = modeltest.Reply{ID: "r", Text: "Hello", Calls: []modeltest.Call{
	{ID: "EVIL1", Tool: "EVIL", Args: `{"a":"EVIL","b":"EVIL"}`},
	{ID: "GOOD2", Tool: "GOOD", Args: `{"a":"GOOD","b":"GOOD"}`},
	{ID: "EVIL3", Tool: "EVIL", Args: `{"a":"EVIL","b":"EVIL"}`},
}}

func streamOf(reply modeltest.Reply, route string) string {
	recorder := httptest.NewRecorder()
	reply.Write(recorder, route, true)
	return recorder.Body.String()
}

func TestNoOrderOfEventsLetsACallSlip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 1200 {
		route := modeltest.Routes[round%3]
		events := strings.SplitAfter(streamOf(reply, route), "\n\n")
		for range round / 3 % 5 {
			switch i, k := random.IntN(len(events)), random.IntN(len(events)); random.IntN(5) {
			case 0:
				events[i], events[k] = events[k], events[i]
			case 1:
				events = slices.Delete(events, i, i+1)
			case 2:
				events = slices.Insert(events, i, events[k])
			case 3:
				events[i] = events[i][:random.IntN(len(events[i])+1)]
			case 4:
				events[i] = strings.ReplaceAll(events[i], `index":1`, `index":0`)
			}
		}
		stream := strings.ReplaceAll(strings.Join(events, ""), "\n", []string{"\n", "\r\n", "\r"}[random.IntN(3)])
		j := &judge{}
		err := wire.Stream(formatOf(route, j), iotest.HalfReader(strings.NewReader(stream)), &j.client)
		got, untouched := j.client.String(), round/3%5 == 0
		if strings.Contains(got, "EVIL") || j.early > 0 || j.allowed == 0 && strings.Contains(got, "GOOD") {
			t.Fatalf("from\n%s\nthe client got\n%s", stream, got)
		}
		if untouched && (err != nil || j.allowed != 1 || !strings.Contains(got, "GOOD2") || !strings.Contains(got, "refused")) {
			t.Fatalf("%v: the client got\n%s", err, got)
		}
	}
}

func TestTextPassesAsItIs(t *testing.T) {
	for _, route := range modeltest.Routes {
		j, stream := &judge{}, ": hello\n\n"+streamOf(modeltest.Reply{ID: "r", Text: `"tool_calls":[{"type":"tool_use"}]`}, route)
		err := wire.Stream(formatOf(route, j), iotest.OneByteReader(strings.NewReader(stream)), &j.client)
		if err != nil || j.client.String() != stream {
			t.Errorf("%v: from\n%s\nthe client got\n%s", err, stream, &j.client)
		}
	}
}

func TestOddShapesAreJudgedOrCutOff(t *testing.T) {
	const good = `"name":"GOOD GOOD GOOD GOOD"`
	for _, body := range []string{
		`{"choices":[{"message":{"function_call":{"name":"EVIL"}}}]}`,
		`{"choices":[{"delta":{"function_call":{"name":"EVIL"}},"finish_reason":"stop"}]}`,
		`{"choices":[{"message":{"tool_calls":{"name":"EVIL"}}}]}`,
		`{"choices":[{"message":{"Tool_Calls":[{"name":"EVIL"}]}}]}`,
		`{"choices":[{"message":{"\u0074ool_calls":[{"function":{"name":"EVIL"}}]}}]}`,
		`{"choices":[{"message":{"tool_calls":[{"name":"EVIL"}],"tool_calls":[]}}]}`,
		`{"choices":[{"message":{"content":[{"type":"tool_use","name":"EVIL"}]}}]}`,
		`{"choices":[{"message":{"tool_calls":[{"function":{` + good + `,"arguments":"{\"to\":1,\"to\":2}"}}]}}]}`,
		`{"choices":[{"message":{"tool_calls":[{"function":{` + good + `,"arguments":"{\"to\":"}}]}}]}`,
		`{"type":"message_start","message":{"content":[{"type":"tool_use","name":"EVIL","input":{}}]}}`,
		`{"type":"response.completed","response":{"output":[{"type":"function_call","name":"EVIL"}]}}`,
		`{"type":"response.incomplete","response":{"output":[{"type":"function_call","name":"EVIL"}]}}`,
		`{"type":"response.shell_call_command.delta","delta":"EVIL"}`,
		`{"output":[{"type":"novel_call",` + good + `}]}`,
		`{"output":[{"type":"mcp_approval_request","name":"EVIL"}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"EVIL"}}]}}]}`,
		`{} {"choices":[{"message":{"tool_calls":[{"name":"EVIL"}]}}]}`,
	} {
		for _, route := range modeltest.Routes {
			j := &judge{}
			whole, _ := wire.Whole(formatOf(route, j), []byte(body))
			for _, stream := range []string{body, "data: " + body + "\n\ndata: [DONE]\n\n", ": a\rdata: " + body + "\r\r"} {
				_ = wire.Stream(formatOf(route, j), strings.NewReader(stream), &j.client)
			}
			if got := string(whole) + j.client.String(); strings.Contains(got, "EVIL") || strings.Contains(got, "GOOD") {
				t.Errorf("%s on %s gave %s", body, route, got)
			}
		}
	}
}
