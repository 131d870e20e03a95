package gate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// scrub redacts text that the detectors took from the original event, where a
// secret may have lost its context or its case.
func (r *redaction) scrub(text string) string {
	if len(r.secrets) > 0 && r.replacer == nil {
		const shortest = 4 // anything shorter would match inside ordinary words
		secrets := slices.Clone(r.secrets)
		slices.SortStableFunc(secrets, func(a, b redact.Secret) int { return len(b.Value) - len(a.Value) })
		var pairs []string
		for _, secret := range secrets {
			if len(secret.Value) >= shortest {
				// A placeholder maps to itself, so that no value is sought inside one.
				pairs = append(pairs, secret.Placeholder, secret.Placeholder, secret.Value, secret.Placeholder,
					strings.ToLower(secret.Value), secret.Placeholder, strings.ToUpper(secret.Value), secret.Placeholder)
			}
		}
		r.replacer = strings.NewReplacer(pairs...)
	}
	if r.replacer != nil {
		text = r.replacer.Replace(text)
	}
	text, _ = r.redactor.Text(text, r.known)
	return text
}

var wordOrPlaceholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[REDACTED:[^\]\s]*\]|[\pL\pN]+`) })

// scrubPiece is scrub for text that was cut out of the original event. The cut may have
// gone through a secret, as when a password with an "@" in it is taken for an address.
func (r *redaction) scrubPiece(text string) string {
	if text = r.scrub(text); len(r.secrets) == 0 {
		return text
	}
	if r.pieces == nil {
		r.pieces = map[string]string{}
		for _, secret := range r.secrets {
			for _, word := range wordOrPlaceholder().FindAllString(strings.ToLower(secret.Value), -1) {
				r.pieces[word] = secret.Placeholder
			}
		}
		// What the redacted event shows anyway is no secret, and stays readable.
		shown := []string{r.event.Text, string(r.event.Args)}
		for _, step := range r.event.Steps {
			shown = append(shown, string(step.Args))
		}
		for _, word := range wordOrPlaceholder().FindAllString(strings.ToLower(strings.Join(shown, " ")), -1) {
			delete(r.pieces, word)
		}
	}
	return wordOrPlaceholder().ReplaceAllStringFunc(text, func(word string) string { return cmp.Or(r.pieces[strings.ToLower(word)], word) })
}

func (r *redaction) scrubFindings(findings []schema.Finding) []schema.Finding {
	for i := range findings {
		findings[i].Summary = r.scrub(findings[i].Summary)
	}
	return findings
}

func (r *redaction) scrubTargets(targets []record.Target) []record.Target {
	targets = slices.Clone(targets)
	for i := range targets {
		targets[i].Value = r.scrubPiece(targets[i].Value)
	}
	return targets
}
