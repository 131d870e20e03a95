package bench

import (
	"context"
	"testing"

	betterconfig "github.com/betterleaks/betterleaks/config"
	betterdetect "github.com/betterleaks/betterleaks/detect"
	betterregexp "github.com/betterleaks/betterleaks/regexp"
	"github.com/betterleaks/betterleaks/regexp/re2"
	gitleaks "github.com/zricethezav/gitleaks/v8/detect"

	"github.com/whoasked/whoasked/redact"
)

// A scanner returns the secrets that one tool finds in a text.
type scanner struct {
	name string
	scan func(text string) []string
}

func newRedactor(t testing.TB) *redact.Redactor {
	r, err := redact.New(redact.Options{Key: []byte("bench")})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// scanners are whoasked and then its peers, as libraries with their default rules.
// The peers take off decodeDepth layers of encoding; their commands' default is 5.
func scanners(t testing.TB, decodeDepth int) []scanner {
	ours := newRedactor(t)
	git, err := gitleaks.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	git.MaxDecodeDepth = decodeDepth
	return []scanner{
		{"whoasked", func(text string) (values []string) {
			_, secrets := ours.Text(text, nil)
			for _, secret := range secrets {
				values = append(values, secret.Value)
			}
			return values
		}},
		{"gitleaks", func(text string) (values []string) {
			for _, finding := range git.DetectString(text) {
				values = append(values, finding.Secret)
			}
			return values
		}},
		{"betterleaks", betterleaks(t, betterregexp.Stdlib{}, decodeDepth)},
		{"betterleaks-re2", betterleaks(t, re2.RE2{}, decodeDepth)},
	}
}

// betterleaks uses Go's regexp as a library, and RE2 as a command.
func betterleaks(t testing.TB, engine betterregexp.Engine, decodeDepth int) func(string) []string {
	betterregexp.SetEngine(engine)
	config, err := betterconfig.Default()
	if err != nil {
		t.Fatal(err)
	}
	detector := betterdetect.NewDetectorContext(context.Background(), config, betterdetect.ValidationOptions{}) // no live validation
	detector.MaxDecodeDepth = decodeDepth
	return func(text string) (values []string) {
		betterregexp.SetEngine(engine) // patterns are compiled on first use
		for _, finding := range detector.DetectString(text) {
			values = append(values, finding.Secret)
		}
		return values
	}
}
