package redact

import "github.com/whoasked/whoasked/redact/internal/personal"

// Pseudonymise replaces the kinds of personal data that Options.Personal lists
// with placeholders. Apply it to redacted text just before storing, so that no
// verdict depends on it. Spellings of one number or address share a fingerprint.
func (r *Redactor) Pseudonymise(text string) string {
	if len(r.personal) == 0 {
		return text
	}
	return r.pseudonymise("", text)
}

// PseudonymiseJSON is Pseudonymise for every key, string and number of one JSON value.
func (r *Redactor) PseudonymiseJSON(data []byte) ([]byte, error) {
	if len(r.personal) == 0 {
		return data, nil
	}
	data, _, err := rewrite(data, nil, r.pseudonymise)
	return data, err
}

func (r *Redactor) pseudonymise(name, text string) string {
	masked, _ := mask(text)
	exceptions := job{Redactor: r}
	return replace(text, personal.Spans(name, masked, r.personal), func(kind, value string) string {
		if exceptions.Exempt(value) {
			return value
		}
		return format(kind, r.keys[0].fingerprint(personal.Canonical(kind, value)), len(value))
	})
}
