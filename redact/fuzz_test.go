package redact_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/redact"
)

// pieces make up texts in which the finders meet each other.
func pieces(f fake) []string {
	return []string{
		"password", "api_key", "token", "key", "Cookie", "Authorization", "Bearer ", "Basic ", "--password", "curl ", " -u ", "mysql", " -p", "login(",
		"=", ":", ": ", " ", " ", " is ", " to ", "\n", `\n`, `"`, `\"`, "'", "`", ",", ";", "&", "@", ".", "(", ")", "<", ">", "$(", "%20", "%", `\`, `\/`, "://", "“", "”", "é", "\xff",
		"word", "value", "a", "12", "[REDACTED:", "[REDACTED:token:0123456789abcdef:9]", "]", begin, end, "ghp_", "eyJ", "AKIA", "adobe",
		"kind: Secret\n", "data:\n  ", "sensitive", "true", "SecureString", "{", "}", "[", "|", "- ", "\t", "\n---\n", "Passwort ist ", "密码", "是", "«", "<tr>", "<th>", "</", "name", "--from-literal", ") FROM stdin;", " VALUES ",
		".fill(", "type ", " into the ", " field", "cookies", "^@", "textbox ", "<input", " value=", "element", "PIN", "\tTRUE\t/",
		"domain", "\x00", "const ", `\u001b[0m`, "\x1b[1m", "\x1b", " -b ",
		f.github(), f.aws(), f.password(), f.alnum(64), "cGFzc3dvcmQ9aHVudGVyMg==",
	}
}

var colourCodes = regexp.MustCompile(`\x1b|\[[\d;:?]*[mKhl]`)

func uncoloured(text string) string { return colourCodes.ReplaceAllString(text, "") }

func checkText(t *testing.T, r *redact.Redactor, text string) {
	t.Helper()
	got, secrets := r.Text(text, nil)
	// The gate redacts a text once, so knowing its secrets must uncover no more.
	for _, known := range []*redact.Known{nil, remember(secrets)} {
		if again, _ := r.Text(got, known); again != got {
			t.Fatalf("%q\nbecame %q\nthen %q", text, got, again)
		}
	}
	if utf8.ValidString(text) && !utf8.ValidString(got) {
		t.Fatalf("%q became invalid UTF-8: %q", text, got)
	}
	restored, original := got, text
	for _, secret := range secrets {
		restored = strings.ReplaceAll(restored, secret.Placeholder, secret.Value)
		original = strings.ReplaceAll(original, secret.Placeholder, secret.Value)
	}
	if restored != original && uncoloured(original) == original { // a secret takes its colour codes with it
		t.Fatalf("%q lost text: %q", text, got)
	}
	first, _, carry := r.Part(text[:len(text)/2], "", nil)
	r.Part(text[len(text)/2:], carry, remember(secrets))
	if !utf8.ValidString(carry) || len(carry) > 200 {
		t.Fatalf("carry %q after %q", carry, first)
	}
	r.Pseudonymise(got)
}

func TestMixedTexts(t *testing.T) {
	r, f := newRedactor(t, allPersonal), newFake(1)
	all := pieces(f)
	for range 10000 {
		var text strings.Builder
		for range 1 + f.IntN(12) {
			text.WriteString(all[f.IntN(len(all))])
		}
		checkText(t, r, text.String())
		key := f.github()
		if got, _ := r.Text(text.String()+key+all[f.IntN(len(all))], nil); strings.Contains(got, key[24:]) {
			t.Fatalf("%q shields a key: %q", text.String(), got)
		}
	}
}

func FuzzText(f *testing.F) {
	r, all := newRedactor(f, allPersonal), pieces(newFake(1))
	f.Add("password: 'a1' https://a:b@c Cookie: a=b; curl -u a:b +1 202 555 0143", []byte{0, 14, 60})
	f.Fuzz(func(t *testing.T, text string, choices []byte) {
		for _, choice := range choices {
			text += all[int(choice)%len(all)]
		}
		checkText(t, r, text)
	})
}

func FuzzJSON(f *testing.F) {
	r := newRedactor(f, allPersonal)
	f.Add(`{"password":[1,{"a":"b"}],"argv":["--token","x"],"name":"api_key","value":"token=abc123","a\ud800":4111111111111111}`)
	f.Fuzz(func(t *testing.T, data string) {
		got, _, err := r.JSON([]byte(data), nil)
		if valid := jsontext.Value(data).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		} else if !valid {
			return
		}
		again, _, _ := r.JSON(got, nil)
		stored, _ := r.PseudonymiseJSON(got)
		if string(again) != string(got) || !jsontext.Value(got).IsValid() || !jsontext.Value(stored).IsValid() {
			t.Fatalf("%q\nbecame %q\nthen %q and %q", data, got, again, stored)
		}
	})
}
