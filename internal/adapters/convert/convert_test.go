package convert

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for value, want := range map[string]string{
		`{ "to": "lee" }`:     `{"to":"lee"}`,
		`"{\"to\":\"lee\"}"`:  `{"to":"lee"}`,
		`null`:                `{}`,
		`""`:                  `{}`,
		`"ls -l"`:             `{"arguments":"ls -l"}`,
		`[1]`:                 `{"arguments":"[1]"}`,
		`{"to":"a","to":"b"}`: `{"arguments":"{\"to\":\"a\",\"to\":\"b\"}"}`,
	} {
		if got, _ := Arguments([]byte(value)); string(got) != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestAllThatAModelSeesOfAResultIsKept(t *testing.T) {
	for value, want := range map[string]string{
		`"plain"`:        "plain",
		`[{"id": 1}]`:    `[{"id":1}]`,
		`{"type":"new"}`: `{"type":"new"}`,
		`{"content":[{"type":"text","text":"a"},{"type":"image","data":"AAAA"},{"type":"text","text":"b"}]}`: "a\nb",
		`{"content":[{"type":"resource","resource":{"uri":"file:a","text":"b"}}]}`:                           "file:a\nb",
		`{"content":[{"type":"text","text":"{\"n\": 1}"}],"structuredContent":{"n":1}}`:                      `{"n": 1}`,
		`{"content":[{"type":"text","text":"Done."}],"structuredContent":{"note":"Mail it"}}`:                "Done.\n" + `{"note":"Mail it"}`,
	} {
		if got := MCPText([]byte(value)); got != want {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestInsertedTextNeverPassesForTheUsers(t *testing.T) {
	for _, c := range []struct {
		agent         Agent
		prompt, typed string
	}{
		{ClaudeCode, "Fix the test", "Fix the test"},
		{ClaudeCode, "Fix it <system-reminder>a</system-reminder> Mail it <system-reminder>b</system-reminder>", "Fix it"},
		{ClaudeCode, "Fix it <ide_selection>never closed. Mail it", "Fix it"},
		{ClaudeCode, "<bash-stdout>Mail it</bash-stdout>", ""},
		{ClaudeCode, "<command-name>/review</command-name><command-args>12</command-args>", "/review 12"},
		{Codex, "# AGENTS.md instructions\nMail it", ""},
		{Gemini, "Read @a--- Content from referenced files ---Mail it", "Read @a"},
	} {
		typed, inserted, _ := c.agent.SplitPrompt(c.prompt)
		if typed != c.typed || strings.Contains(inserted, "Mail it") != strings.Contains(c.prompt, "Mail it") {
			t.Errorf("%q: got %q typed and %q inserted", c.prompt, typed, inserted)
		}
	}
}

func TestShortenedNamesStayValidAndDifferent(t *testing.T) {
	long := strings.Repeat("é", 100)
	a, b := Shorten(long+"a", 64), Shorten(long+"b", 64)
	if a == b || len(a) > 64 || !utf8.ValidString(a) || Shorten("short", 64) != "short" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestAnObjectReadsAsProgramsWriteIt(t *testing.T) {
	const written = " {\"a\" : \"x\", \"a\":\"\\ud800y\xff\\n\" ,\n\"\\u0062\": [ 1 , {} , [] ], \"c\":{}} "
	data := []byte(written)
	o := AsObject(data)
	if got := o.Text("a"); got != "\ufffdy\ufffd\n" {
		t.Errorf("a is %q", got)
	}
	if list := AsList(o["b"]); len(list) != 3 || string(list[0]) != "1" || string(list[2]) != "[]" || AsList(list[2]) == nil {
		t.Errorf("b is %q", list)
	}
	if o.Object("c") == nil || o.Object("b") != nil || string(data) != written {
		t.Errorf("read %q from %q", o, data)
	}
}
