package redact_test

import (
	"testing"

	"github.com/whoasked/whoasked/redact"
)

var allPersonal = redact.Options{Personal: []string{"card", "national_id", "phone", "email", "account"}}

func TestPseudonymise(t *testing.T) {
	r := newRedactor(t, allPersonal)
	for in, want := range map[string]string{
		"card 4111 1111 1111 1111, 4111-1111-1111-1111 or 378282246310005.":          "card §, § or §.",
		"SSN 123-45-6789, NI AB 12 34 56 C, passport number: X1234567":               "SSN §, NI §, passport number: §",
		"call +44 20 7946 0958, (202) 555-0143, +12025550143. Phone: 030 901820":     "call §, §, §. Phone: §",
		"'bo.b+x@mail.example.com'. Pay DE89 3704 0044 0532 0130 00 now":             "'§'. Pay § now",
		"GB29NWBK60161331926819, account number 12345678":                            "§, account number §",
		"4111 1111 1111 1112 on 2024-05-13 12:00:00, 1715600000000, 10.20.30.40":     "",
		"0.4111111111111111, 3f2b8c1e-9d4a-4e6b-8a7c-411111111111, react@18.2.0, +1": "",
	} {
		if want == "" {
			want = in
		}
		got := r.Pseudonymise(in)
		if outline(got) != want {
			t.Errorf("%q\nbecame %q", in, outline(got))
		}
		if again, _ := r.Text(r.Pseudonymise(got), nil); again != got {
			t.Errorf("%q\nthen became %q", got, again)
		}
	}
}

func TestSpellingsShareAFingerprint(t *testing.T) {
	r := newRedactor(t, allPersonal)
	fingerprint := len("[REDACTED:card:") + 16
	if a, b := r.Pseudonymise("4111 1111 1111 1111"), r.Pseudonymise("4111111111111111"); a[:fingerprint] != b[:fingerprint] {
		t.Errorf("%s and %s", a, b)
	}
}

func TestOnlyChosenKindsArePseudonymised(t *testing.T) {
	in := `{"card":4111111111111111,"phone":"030 901820","bo@example.com":1}`
	for want, options := range map[string]redact.Options{
		in: {},
		`{"card":"§","phone":"030 901820","bo@example.com":1}`: {Personal: []string{"card"}},
		`{"card":"§","phone":"§","§":1}`:                       allPersonal,
		`{"card":"§","phone":"§","bo@example.com":1}`:          {Personal: allPersonal.Personal, Exceptions: []string{`@example\.com$`}},
	} {
		if got, err := newRedactor(t, options).PseudonymiseJSON([]byte(in)); err != nil || outline(string(got)) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
