package emit

import (
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func TestTextThatFitsStaysWhole(t *testing.T) {
	event := schema.Event{Type: schema.Source, Session: "s", Text: strings.Repeat("a", 7<<20)}
	if got := Split(event); len(got) != 1 || got[0].ID != "" {
		t.Fatalf("got %d parts", len(got))
	}
}

func TestPartsAreValidLinkedAndComplete(t *testing.T) {
	for name, event := range map[string]schema.Event{
		"escapes":    {Type: schema.Source, Call: "c", Text: strings.Repeat("\x01", 2<<20)},
		"characters": {Type: schema.Source, ID: strings.Repeat("i", 256), Text: strings.Repeat("€", 3<<20)},
		"request":    {Type: schema.Request, ID: "r", Text: strings.Repeat("one line\n", 1<<20)},
	} {
		event.Session = "s"
		var text strings.Builder
		previous := ""
		for i, part := range Split(event) {
			data, _ := part.Encode()
			parsed, err := schema.Parse(data)
			if err != nil || part.ID == "" || part.Continues != previous || part.Call != event.Call {
				t.Fatalf("%s: part %d continues %q: %v", name, i, part.Continues, err)
			}
			if i == 0 && part.Type != event.Type || i > 0 && part.Type != schema.Source {
				t.Errorf("%s: part %d is a %s", name, i, part.Type)
			}
			previous = part.ID
			text.WriteString(parsed.Text)
		}
		if text.String() != event.Text {
			t.Errorf("%s: the parts do not add up to the text", name)
		}
	}
}
