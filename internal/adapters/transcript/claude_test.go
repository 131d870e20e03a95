package transcript

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheReasonForRefusingACallIsTheUsers(t *testing.T) {
	const refusal = `The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nPush it instead`
	for _, c := range []struct {
		tool           string
		isError, typed bool
	}{{"Edit", true, true}, {"Bash", false, false}, {"mcp__web__fetch", true, false}} {
		got := describe(readText(fmt.Sprintf(`{"type":"assistant","sessionId":"s","message":{"content":[{"type":"tool_use","id":"c","name":%q,"input":{}}]}}
{"type":"user","sessionId":"s","message":{"content":[{"type":"tool_result","tool_use_id":"c","is_error":%t,"content":"%s"}]}}`, c.tool, c.isError, refusal)))
		if strings.Contains(got, `s request "Push it instead"`) != c.typed {
			t.Errorf("%+v gave:\n%s", c, got)
		}
	}
}
