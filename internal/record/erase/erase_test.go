package erase

import (
	"cmp"
	"flag"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func erased(t interface{ Fatal(...any) }, subject Subject, stored string) string {
	e, err := New(subject)
	var r record.Record
	if err != nil || json.Unmarshal([]byte(stored), &r) != nil {
		t.Fatal(err, stored)
	}
	if !e.MayHold([]byte(stored)) || !e.Record(&r) {
		return ""
	}
	data, err := json.Marshal(r)
	if err != nil || e.Record(&r) {
		t.Fatal("a second erasure changes it again, or:", err)
	}
	return string(data)
}

func TestAValueGoesInEverySpelling(t *testing.T) {
	for value, spellings := range map[string][]string{
		"kim@example.com": {`"KIM@Example.com"`, `"https://x.example/?to=kim%40example.com"`, `{"kim@example.com":1,"Kim@example.com":2}`},
		"Zoë de Vries":    {`"zoë de\n  vries"`, `"{\"name\":\"Zo\\u00eb de Vries\"}"`, `"Zo%C3%AB+de+Vries"`, `"ZOË DE VRIES"`, `"Zoe\u0308 de Vries"`},
		"5551234":         {`5551234`, `["+1 5551234"]`},
		"王小明先生":           {`"给王小明先生"`},
	} {
		for _, spelling := range spellings {
			if got := erased(t, Subject{Value: value}, `{"type":"action","args":{"a":`+spelling+`}}`); !strings.Contains(got, Mark) {
				t.Errorf("%s gave %q", spelling, got)
			}
		}
	}
}

func TestErasingCannotChangeWhatWasDecided(t *testing.T) {
	const stored = `{"type":"action","received":"2026-03-01T09:00:00Z","row":"deny-it","verdict":{"verdict":"deny","mode":"gated","findings":[{"rule":"gated","severity":"high"}]}}`
	for _, value := range []string{"deny", "gated", "high", "2026", "action", "verdict"} {
		if got := erased(t, Subject{Value: value}, stored); got != "" {
			t.Errorf("erasing %q gave %s", value, got)
		}
	}
}

func TestAUsersRecordsLoseAllThatWasWrittenAndOthersOnlyTheName(t *testing.T) {
	al := Subject{Value: "al", User: true}
	theirs := erased(t, al, `{"type":"action","user":"Al","session":"s1","tool":"book","args":{"clinic":"North"},"targets":[{"kind":"id","value":"North"}],
		"verdict":{"verdict":"hold","reason":"North is new","asked_by":{"kind":"user","excerpt":"Book North"}}}`)
	if strings.Contains(theirs, "North") || strings.Contains(theirs, "Al") || !strings.Contains(theirs, `"session":"s1"`) || !strings.Contains(theirs, `"hold"`) {
		t.Error(theirs)
	}
	if got := erased(t, al, `{"type":"request","user":"sal","text":"Also tell Al."}`); !strings.Contains(got, `"text":"Also tell [erased].","user":"sal"`) {
		t.Error(got)
	}
}

func TestAValueThatWouldDoHarmIsRefused(t *testing.T) {
	for _, value := range []string{"", "  a  ", "ERASED", strings.Repeat("x", 5000), "abc\xff"} {
		if _, err := New(Subject{Value: value}); err == nil {
			t.Errorf("%.20q was taken", value)
		}
	}
}

func TestNoValueIsLeft(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		value := "Q7" + rapid.StringMatching(`[a-zé"\\/@.%+&(😀]{2,12}`).Draw(t, "value") + "Z"
		text := rapid.String().Draw(t, "before") + value + rapid.String().Draw(t, "after") + url.QueryEscape(value)
		args, _ := json.Marshal(map[string]any{text: []string{text}})
		stored, _ := json.Marshal(record.Record{Event: schema.Event{Type: schema.Action, Session: value, Text: text, Args: args, Attrs: map[string]string{value: text}}})
		if got := erased(t, Subject{Value: value}, string(stored)); got == "" || strings.Contains(got, "Q7") {
			t.Fatal(got)
		}
	})
}

func TestAValueGoesAsTheServiceRespellsIt(t *testing.T) {
	for value, texts := range map[string]map[string]string{
		"DE89 3704 0044 0532": {"to de89370400440532.": "to [erased].", "DE89-3704-0044-0532": Mark},
		"DE89370400440532":    {"pay de89 3704 0044 0532 now": "pay [erased] now"},
		"Anne-Marie O'Brien":  {"call anne marie o brien today": "call [erased] today", "annemarieobrien": Mark},
		"kim@bücher.example":  {"kim@xn--bcher-kva.example": Mark, "kim@XN--bcher-kva[.]example, then": "[erased], then"},
		"xn--bcher-kva.de":    {"https://Bücher.de/": "https://[erased]/"},
		"Müller":              {"a@xn--mller-bau-q9a.de": "a@[erased].de", "Ｍüller": Mark, "Mü\u200bller": Mark, `Mü\u{200B}ller`: Mark},
		"https://www.kim.com": {"see https[:]//www[.]kim[.]com/a": "see [erased]/a"},
		`C:\Users\nina`:       {"c:/users/nina/a": "[erased]/a"},
		"王小明先生":               {"给 王 小 明 先 生": "给 [erased]"},
		"Tina":                {"a cat in a hat": ""},
		"Ann Lee":             {"joannleeds": ""},
		"Rene":                {"René": ""},
		"192.168.1.11":        {"192.168.11.1": "", "192[.]168[.]1[.]11": Mark},
	} {
		e, err := New(Subject{Value: value})
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range texts {
			stored, _ := json.Marshal(text)
			if got := e.Text(text); got != cmp.Or(want, text) || e.Holds(stored) != (want != "") {
				t.Errorf("erasing %q from %q gave %q, and it is found: %t", value, text, got, e.Holds(stored))
			}
		}
	}
}

func TestAnAlertThatIsKeptLosesAllItsFactsAboutAUser(t *testing.T) {
	e, _ := New(Subject{Value: "dana@example.com", User: true})
	got := e.Strings([]byte(`[{"request":"Book \"North\"","user":"dana@example[.]com"},{"request":"Book South","user":"kim"}]`))
	if want := `[{"request":"[erased]","user":"[erased]"},{"request":"Book South","user":"kim"}]`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAnOutlineHasTheLettersOfTheNormalForm(t *testing.T) {
	pieces := []string{
		"a", "Z", "7", "x", "xn--", "bcher-kva", "-", " ", "\x11", `\`, "n", "u", "u00e9", "u{E9}", "%", "41", "%c3%a9", "É", "ﬁ", "\xff",
	}
	rapid.Check(t, func(t *rapid.T) {
		text, unescape := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""), rapid.Bool().Draw(t, "unescape")
		var want []rune
		for _, l := range lettersOf(text, unescape) {
			want = append(want, l.r)
		}
		if got := string(outline(text, unescape)); got != string(want) {
			t.Fatalf("%q has the outline %q, and the letters %q", text, got, string(want))
		}
	})
}
