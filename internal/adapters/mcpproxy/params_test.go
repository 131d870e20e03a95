package mcpproxy

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestACallThatParsersCouldReadDifferentlyIsRefused(t *testing.T) {
	for params, clear := range map[string]bool{
		`{"name":"read"}`:                           true,
		`{"name":"read","arguments":{"path":"a"}}`:  true,
		`{"name":"read","name":"delete"}`:           false,
		`{"name":"read","Name":"delete"}`:           false,
		`{"name":"read","Arguments":{"path":"a"}}`:  false,
		`{"name":"read","argumentſ":{"path":"a"}}`:  false,
		`{"name":"read","arguments":{"a":1,"A":2}}`: false,
		`{"name":"read","arguments":"{}"}`:          false,
		`{"name":7}`:                                false,
	} {
		if err := unambiguous(&jsonrpc.Request{Method: callTool, Params: []byte(params)}); (err == nil) != clear {
			t.Errorf("%s: got %v", params, err)
		}
	}
}

func TestTheTaskIsKeptFromTheServer(t *testing.T) {
	request := &jsonrpc.Request{Params: []byte(`{"name":"read","_meta":{"whoasked/task":"Read a.txt","progressToken":1}}`)}
	_, asked, err := cutTask(request)
	if err != nil || asked.Text != "Read a.txt" || string(request.Params) != `{"_meta":{"progressToken":1},"name":"read"}` {
		t.Errorf("got %+v, %s and %v", asked, request.Params, err)
	}
}

func TestAMisspeltLimitIsRefused(t *testing.T) {
	if _, asked, err := cutTask(&jsonrpc.Request{Params: []byte(`{"_meta":{"whoasked/grant":[]}}`)}); err == nil {
		t.Errorf("got %+v", asked)
	}
}
