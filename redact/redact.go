// Package redact replaces the secrets in text and JSON with placeholders of the
// form [REDACTED:kind:fingerprint:length]. The fingerprint is keyed and depends
// on the value alone, so a hidden value can be matched but not guessed.
// Redacting twice gives the same as redacting once.
package redact

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/personal"
)

// Options configure a Redactor.
type Options struct {
	// Key makes the fingerprints. It is required.
	Key []byte
	// OldKeys are the keys before a rotation. A Known value that was hidden under
	// one of them is still recognised, and keeps its old fingerprint.
	OldKeys [][]byte
	// Patterns are regular expressions for more secrets. Group 1, if there is one, is the secret.
	Patterns []string
	// Literals are hidden wherever they occur.
	Literals []string
	// Exceptions are regular expressions for values that are never hidden.
	Exceptions []string
	// Personal lists what Pseudonymise replaces: card, national_id, phone, email, account.
	Personal []string
}

// Redactor hides secrets. It is safe for concurrent use.
type Redactor struct {
	keys                 []*key // the current one first
	patterns, exceptions []*regexp.Regexp
	literals             []string
	personal             map[string]bool
}

// Secret is one hidden value. Value is the original: never store or log it.
type Secret struct{ Kind, Value, Placeholder string }

// New checks the options. It is cheap: the built-in rules load on first use.
// Its errors quote no option, since patterns and literals may be secret.
func New(options Options) (*Redactor, error) {
	if len(options.Key) == 0 {
		return nil, errors.New("redaction needs a key for its fingerprints")
	}
	r := &Redactor{keys: []*key{newKey(options.Key)}, literals: slices.Clone(options.Literals), personal: map[string]bool{}}
	for _, old := range options.OldKeys {
		r.keys = append(r.keys, newKey(old))
	}
	var err error
	if r.patterns, err = compile("pattern", options.Patterns); err != nil {
		return nil, err
	}
	if r.exceptions, err = compile("exception", options.Exceptions); err != nil {
		return nil, err
	}
	for i, literal := range r.literals {
		if strings.TrimSpace(literal) == "" {
			return nil, fmt.Errorf("redaction literal %d is blank", i+1)
		}
	}
	for _, kind := range options.Personal {
		if !slices.Contains(personal.Kinds, kind) {
			return nil, fmt.Errorf("%q is no kind of personal data; choose from %s", kind, strings.Join(personal.Kinds, ", "))
		}
		r.personal[kind] = true
	}
	return r, nil
}

func compile(what string, sources []string) ([]*regexp.Regexp, error) {
	var compiled []*regexp.Regexp
	for i, source := range sources {
		pattern, err := regexp.Compile(source)
		if problem, ok := errors.AsType[*syntax.Error](err); ok {
			return nil, fmt.Errorf("redaction %s %d is no regular expression: %s", what, i+1, problem.Code)
		} else if err != nil {
			return nil, fmt.Errorf("redaction %s %d: %w", what, i+1, err)
		}
		if source == "" {
			return nil, fmt.Errorf("redaction %s %d is empty, and would match everything", what, i+1)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, nil
}

// Text hides the secrets in text, and returns each distinct one once. A value
// that is in known, or is found elsewhere in text, is also hidden where nothing
// marks it as a secret, unless it is short or an ordinary word. Text does not change known.
func (r *Redactor) Text(text string, known *Known) (string, []Secret) {
	if text == "" {
		return "", nil
	}
	j := r.start(known)
	text = j.settle(text, 0, false)
	return text, j.finish()
}
