package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func TestLimits(t *testing.T) {
	text := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	list := func(item string) func(int) string {
		return func(n int) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }
	}
	attrs := func(n int) string {
		members := make([]string, n)
		for i := range members {
			members[i] = fmt.Sprintf(`"k%d":""`, i)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	nested := func(n int) string { return strings.Repeat(`{"a":`, n-1) + "1" + strings.Repeat("}", n-1) }
	const source, request = `{"type":"source","session":"s","text":"",`, `{"type":"request","session":"s","text":"",`
	const bare = `{"type":"source","session":"s","text":§}`
	validate := published(t)
	for _, c := range []struct {
		template string
		value    func(int) string
		limit    int
		message  string
	}{
		{bare, text, schema.MaxEventBytes - len(strings.Replace(bare, "§", `""`, 1)), "the event is larger than 8 MiB"},
		{`{"type":"action","session":"s","tool":"t","args":§}`, nested, schema.MaxDepth, "the event is nested deeper than 64"},
		{source + `"unknown":§}`, nested, schema.MaxDepth, "the event is nested deeper than 64"},
		{`{"type":"source","text":"","session":§}`, text, schema.MaxSessionBytes, "session: "},
		{source + `"agent":§}`, text, 64, "agent: "},
		{source + `"id":§}`, text, schema.MaxIDBytes, "id: "},
		{source + `"call":§}`, text, schema.MaxIDBytes, "call: "},
		{source + `"continues":§}`, text, schema.MaxIDBytes, "continues: "},
		{source + `"origin":§}`, text, 8192, "origin: "},
		{source + `"attrs":§}`, attrs, 1000, "attrs: "},
		{source + `"derived_from":§}`, list(`"d"`), 1000, "derived_from: "},
		{request + `"grants":§}`, list(`{"tool":"t"}`), 1000, "grants: "},
		{request + `"grants":[{"tool":"t","targets":§}]}`, list(`"x"`), 1000, "grants.0.targets: "},
		{`{"type":"plan","session":"s","steps":§}`, list(`{"tool":"t"}`), 1000, "steps: "},
	} {
		event := func(n int) []byte { return []byte(strings.Replace(c.template, "§", c.value(n), 1)) }
		if _, err := schema.Parse(event(c.limit)); err != nil || validate(event(c.limit)) != nil {
			t.Errorf("%s at its limit: %v, %v", c.template, err, validate(event(c.limit)))
		}
		if _, err := schema.Parse(event(c.limit + 1)); err == nil || !strings.HasPrefix(err.Error(), c.message) {
			t.Errorf("%s past its limit: %v", c.template, err)
		}
		if namesField := strings.HasSuffix(c.message, ": "); namesField && validate(event(c.limit+1)) == nil {
			t.Errorf("%s past its limit passes the JSON Schema", c.template)
		}
	}
}

func TestBracketsInTextAreNotNesting(t *testing.T) {
	if _, err := schema.Parse([]byte(`{"type":"source","session":"s","text":"` + strings.Repeat("[{", 500) + `"}`)); err != nil {
		t.Error(err)
	}
}
