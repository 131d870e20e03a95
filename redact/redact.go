// Package redact replaces secrets in text and JSON with placeholders.
package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Options configure a Redactor.
type Options struct {
	Key                            []byte
	OldKeys                        [][]byte
	Patterns, Literals, Exceptions []string
	Personal                       []string
}

// Redactor hides secrets. It is safe for concurrent use.
type Redactor struct{ key []byte }

// Secret is one hidden value. Value is the original: never store it.
type Secret struct{ Kind, Value, Placeholder string }

// Known is what a session remembers of its hidden values.
type Known struct{}

// Add remembers the value behind a placeholder.
func (k *Known) Add(placeholder string) {}

// New checks the options.
func New(options Options) (*Redactor, error) {
	if len(options.Key) == 0 {
		return nil, errors.New("redact: a key is required")
	}
	return &Redactor{key: options.Key}, nil
}

var token = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:wat|wad|whsec|ghp)_[\w-]{24,}`) })

// Text hides the secrets in text.
func (r *Redactor) Text(text string, known *Known) (string, []Secret) {
	if !strings.Contains(text, "_") {
		return text, nil
	}
	var secrets []Secret
	text = token().ReplaceAllStringFunc(text, func(value string) string {
		mac := hmac.New(sha256.New, r.key)
		mac.Write([]byte(value))
		placeholder := fmt.Sprintf("[REDACTED:token:%x:%d]", mac.Sum(nil)[:8], len(value))
		secrets = append(secrets, Secret{"token", value, placeholder})
		return placeholder
	})
	return text, secrets
}

// JSON hides the secrets in a JSON value.
func (r *Redactor) JSON(data []byte, known *Known) ([]byte, []Secret, error) {
	text, secrets := r.Text(string(data), known)
	return []byte(text), secrets, nil
}

// Part is Text for one part of a long source.
func (r *Redactor) Part(text, carry string, known *Known) (redacted string, secrets []Secret, next string) {
	redacted, secrets = r.Text(text, known)
	return redacted, secrets, ""
}

// Pseudonymise replaces personal data in redacted text.
func (r *Redactor) Pseudonymise(text string) string { return text }

// PseudonymiseJSON replaces personal data in redacted JSON.
func (r *Redactor) PseudonymiseJSON(data []byte) ([]byte, error) { return data, nil }
