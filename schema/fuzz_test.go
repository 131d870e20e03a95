package schema_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func FuzzParse(f *testing.F) {
	// canary stands for a secret in a value, which no error may repeat.
	const canary = "c4n4ry"
	for _, event := range examples(f, "valid") {
		f.Add(event)
	}
	for _, fields := range []string{
		`"time":"` + canary + `"`, `"v":"` + canary + `"`, `"args":{"a":` + canary, "\"id\":\"\xff\\ud800\"", "\"args\":{\"\xff\":\"\\ud800\"}",
		`"time":"0001-01-01T00:00:00Z"`, `"time":"2026-01-31T12:00:00+24:00"`, `"args":null,"attrs":{"a":null}`,
	} {
		f.Add([]byte(`{"type":"source","session":"s","text":"",` + fields + `}`))
	}
	validate := published(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := schema.Parse(data)
		if err != nil {
			if refusal, ok := errors.AsType[*schema.Error](err); !ok || strings.Contains(refusal.Problem, canary) {
				t.Fatalf("error %#v", err)
			}
			return
		}
		if err := validate(data); err != nil {
			t.Fatalf("Parse accepts what the JSON Schema refuses: %v", err)
		}
		line, err := event.Encode()
		if err != nil || bytes.ContainsRune(line, '\n') {
			t.Fatalf("encoded as %q, %v", line, err)
		}
		parsed, err := schema.Parse(line)
		if err != nil {
			t.Fatalf("%q is refused: %v", line, err)
		}
		if again, _ := parsed.Encode(); !bytes.Equal(again, line) {
			t.Fatalf("%q became %q", line, again)
		}
	})
}
