package mcpproxy

import (
	"errors"
	"maps"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

const metaPrefix = "whoasked/"

// task is what a client may say in a request's _meta.
type task struct {
	Session string         `json:"whoasked/session"`
	Text    string         `json:"whoasked/task"`
	User    string         `json:"whoasked/user"`
	Grants  []schema.Grant `json:"whoasked/grants,omitzero"`
}

// cutTask removes our keys from the request: the server has no business with the user's words.
func cutTask(request *jsonrpc.Request) (params convert.Object, asked task, err error) {
	params = convert.AsObject([]byte(request.Params))
	meta, ours := params.Object("_meta"), convert.Object{}
	maps.DeleteFunc(meta, func(key string, value jsontext.Value) bool {
		if strings.HasPrefix(key, metaPrefix) {
			ours[key] = value
		}
		return ours[key] != nil
	})
	if len(ours) == 0 {
		return params, asked, nil
	}
	params["_meta"] = encode(meta)
	request.Params = encode(params)
	// A misspelt key would silently lift a limit.
	if json.Unmarshal(encode(ours), &asked, json.RejectUnknownMembers(true)) != nil {
		return params, task{}, errors.New("_meta: whoasked/session, whoasked/task and whoasked/user must be strings, whoasked/grants a list of grants, and there are no others")
	}
	return params, asked, nil
}

func encode(value any) []byte {
	data, _ := json.Marshal(value, convert.Lenient, json.Deterministic(true)) // only values that were just decoded
	return data
}

// unambiguous refuses a call that two JSON parsers could read in two ways. Some
// keep the last of two equal keys, and some match keys whatever their case.
func unambiguous(request *jsonrpc.Request) error {
	var params convert.Object
	switch {
	case request.Method != callTool:
		return errors.New("the method must be spelled " + callTool)
	case json.Unmarshal(request.Params, &params) != nil:
		return errors.New("params must be an object of valid UTF-8 in which no key appears twice")
	case convert.AsString(params["name"]) == "":
		return errors.New("name must be the name of a tool")
	case params.Has("arguments") && params["arguments"].Kind() != '{':
		return errors.New("arguments must be an object")
	}
	params["arguments"], params["_meta"] = params.First("arguments"), nil // present or not, these names are taken
	if collide(params) || collide(params.Object("arguments")) {
		return errors.New("two keys differ only in case")
	}
	return nil
}

func collide(object convert.Object) bool {
	seen := map[string]bool{}
	for key := range object {
		seen[strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, key)] = true
	}
	return len(seen) < len(object)
}

func cancelledID(notice *jsonrpc.Request) jsonrpc.ID {
	var params struct {
		ID any `json:"requestId"`
	}
	_ = json.Unmarshal(notice.Params, &params)
	id, _ := jsonrpc.MakeID(params.ID) // no exchange has the zero id
	return id
}
