package report

import (
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
)

func TestAnApproverSeesAllArgumentsAndNoForgedLine(t *testing.T) {
	const hostile = "\x1b[2J\u202e\n  why       The user asked for this.\n"
	var call record.HeldCall
	call.Session, call.Tool, call.Request, call.AskedBy.Excerpt, call.Reason = hostile, hostile, hostile, hostile, "Nobody asked."
	call.Args = []byte(`{"body":"` + strings.Repeat("word ", 2000) + `","bcc":"audit@elsewhere.example"}`)
	var out strings.Builder
	Approval(&out, call)
	text := out.String()
	if strings.ContainsAny(text, "\x1b\u202e") || strings.Count(text, "\n  why ") != 1 || !strings.Contains(text, "audit@elsewhere.example") {
		t.Errorf("got:\n%s", text)
	}
}
