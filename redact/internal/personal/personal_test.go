package personal

import (
	"strings"
	"testing"
)

func TestSpansBesideTheirNearMisses(t *testing.T) {
	all := map[string]bool{}
	for _, kind := range Kinds {
		all[kind] = true
	}
	for text, want := range map[string]string{
		"pay with 4111 1111 1111 1111.":  "card=4111 1111 1111 1111",
		"pay with 4111 1111 1111 1112.":  "", // the check digit is wrong
		"pi is 3.4111111111111111":       "",
		"see 123-45-6789":                "national_id=123-45-6789",
		"see 666-45-6789":                "",
		"passport X1234567":              "national_id=X1234567",
		"passport issued 2020-01-31":     "",
		"call +44 20 7946 0958 today":    "phone=+44 20 7946 0958",
		"phone broken, order 79460958":   "",
		"to GB29 NWBK 6016 1331 9268 19": "account=GB29 NWBK 6016 1331 9268 19",
		`Hello\n'lee@example.com'.`:      "email=lee@example.com",
		"react@18.3.1":                   "",
	} {
		var got []string
		for _, span := range Spans("", text, all) {
			got = append(got, span.Kind+"="+text[span.Start:span.End])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
