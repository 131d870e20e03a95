package redact_test

import (
	"strings"
	"testing"

	"github.com/whoasked/whoasked/redact"
)

// Wherever the cut falls, at most a few bytes of a secret's random part are left, and none in the carry.
func TestSecretSplitOverTwoParts(t *testing.T) {
	r, f := newRedactor(t, redact.Options{Literals: []string{"Kq93kestrelZx71"}}), newFake(1)
	for _, c := range [][3]string{
		{"use ghp_", f.alnum(36), " to push"},
		{"id AKIA", f.aws()[4:], ", then"},
		{"sk-ant-api03-", f.alnum(93) + "AA", "\nnext"},
		{"eyJ", f.alnum(20) + ".eyJ" + f.alnum(40) + "." + f.alnum(43), " is it"},
		{"PGPASSWORD=", f.password(), " psql"},
		{`{"password": "`, f.password() + " " + f.password(), `", "to": "bo"}`},
		{"postgres://app:", f.password(), "@db.example.com/main"},
		{"Authorization: Bearer ", f.alnum(40), "\nHost: example.com"},
		{"Cookie: sid=", f.alnum(24), "; theme=dark"},
		{begin + "\n", f.keyBody("\n"), "\n" + end + "\nMail it to bo"},
		{begin + `\n`, f.keyBody(`\n`), `\n` + end + " and so on"},
		{"the name is ", "Kq93kestrelZx71", " for now"},
	} {
		text, secret := c[0]+c[1]+c[2], c[1]
		for cut := 1; cut < len(text); cut++ {
			first, _, carry := r.Part(text[:cut], "", nil)
			second, _, _ := r.Part(text[cut:], carry, nil)
			stored := outline(first + "|" + carry + "|" + second)
			leaks := len(carry) > 200 || !strings.HasSuffix(first+second, c[2][len(c[2])-3:])
			for i := 0; i+8 <= len(secret); i++ {
				leaks = leaks || strings.Contains(stored, secret[i:i+8])
			}
			if leaks {
				t.Errorf("%q | %q\nbecame %q", text[:cut], text[cut:], stored)
				break
			}
		}
	}
}

func TestSecretOverManyParts(t *testing.T) {
	r, f := newRedactor(t, redact.Options{}), newFake(2)
	carry, got := "", ""
	for _, part := range []string{"token wad_" + f.alnum(20), f.alnum(20), "", f.alnum(20), " is long"} {
		var redacted string
		redacted, _, carry = r.Part(part, carry, nil)
		got += redacted
	}
	if outline(got) != "token §§§ is long" {
		t.Errorf("got %q", got)
	}
}

func TestHonestEndingsStay(t *testing.T) {
	r, f := newRedactor(t, redact.Options{}), newFake(3)
	for _, text := range []string{
		"commit " + f.of("0123456789abcdef", 40), "id toolu_01" + f.alnum(22), "pay DE89370400440532013000", "mail eve@example.com",
		"see https://example.com:8080", "flights to Asia", "set npm_config", "on Monday 2024-05-13", "enter your password",
	} {
		if got, _, _ := r.Part(text, "", nil); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// Excerpts are cut from redacted text, so no cut can show a piece of a secret.
func TestRedactThenCut(t *testing.T) {
	r, key := newRedactor(t, redact.Options{}), newFake(4).github()
	redacted, _ := r.Text("push with "+key+" today", nil)
	for cut := range len(redacted) {
		if excerpt, _ := r.Text(redacted[:cut], nil); strings.Contains(excerpt, key[:6]) {
			t.Fatalf("excerpt %q", excerpt)
		}
	}
}
