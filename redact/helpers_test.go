package redact_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/redact"
)

const alnum = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// fake makes the secrets at test time, so that the repository holds none.
type fake struct{ *rand.Rand }

func newFake(seed uint64) fake { return fake{rand.New(rand.NewPCG(seed, 1))} }

func (f fake) of(chars string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = chars[f.IntN(len(chars))]
	}
	return string(out)
}

func (f fake) alnum(n int) string { return f.of(alnum, n) }
func (f fake) github() string     { return "ghp_" + f.alnum(36) }
func (f fake) aws() string        { return "AKIA" + f.of("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16) }
func (f fake) password() string   { return f.alnum(5) + "7" + f.alnum(6) }

func (f fake) keyBody(newline string) string {
	lines := []string{f.of(alnum+"+/", 64), f.of(alnum+"+/", 64), f.of(alnum+"+/", 64), f.alnum(22) + "=="}
	return strings.Join(lines, newline)
}

const (
	begin = "-----BEGIN RSA PRIVATE" + " KEY-----"
	end   = "-----END RSA PRIVATE" + " KEY-----"
)

func (f fake) pem(newline string) string { return begin + newline + f.keyBody(newline) + newline + end }

func newRedactor(t testing.TB, options redact.Options) *redact.Redactor {
	t.Helper()
	if options.Key == nil {
		options.Key = []byte("test key")
	}
	r, err := redact.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var placeholders = regexp.MustCompile(`\[REDACTED:[a-z0-9_-]+:[0-9a-f]{16}:\d+\]`)

// outline shows each placeholder as §.
func outline(text string) string { return placeholders.ReplaceAllString(text, "§") }

func remember(secrets []redact.Secret) *redact.Known {
	known := new(redact.Known)
	for _, secret := range secrets {
		known.Add(secret.Placeholder)
	}
	return known
}
