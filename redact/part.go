package redact

import (
	"strings"
	"unicode/utf8"

	"github.com/whoasked/whoasked/redact/internal/find"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	maxCarry = 128
	// filler takes the place of the hidden half of a secret in a carry.
	filler = "Xq7Zj2Xq7Zj2Xq7Zj2Xq7Zj2Xq7Zj2Xq7Zj2"
)

// Part is Text for one part of a long source, which may or may not be continued.
// What looks like the start of a secret at its end is hidden too. Pass next as
// the carry of the following part, and "" for the first. A carry is short and
// holds nothing that redacted does not show, so it is safe to store.
func (r *Redactor) Part(text, carry string, known *Known) (redacted string, secrets []Secret, next string) {
	j := r.start(known)
	whole := j.settle(carry+text, len(carry), true)
	secrets = j.finish()
	if text == "" {
		return "", secrets, carry
	}
	return whole[len(carry):], secrets, carryOf(whole, secrets)
}

// carryOf makes up text that, put before the next part, gives the finders the
// context that they had at the end of this one.
func carryOf(redacted string, secrets []Secret) string {
	// JSON would change a broken character, and a rebuilt session must get the same carry.
	tail := uncolour(redacted[max(0, len(redacted)-4*maxCarry):], escapeSpellings[:]).text
	tail = strings.Clone(tail[max(0, len(tail)-maxCarry):])
	if !utf8.ValidString(tail) {
		tail = strings.ToValidUTF8(tail, "?")
	}
	at := strings.LastIndex(tail, opening)
	if at < 0 {
		return tail
	}
	for _, secret := range secrets {
		after, found := strings.CutPrefix(tail[at:], secret.Placeholder)
		switch {
		case !found:
		case secret.Kind == find.PrivateKey && find.InKey(secret.Value, after):
			return "-----BEGIN PRIVATE KEY-----\n" + filler + after
		case strings.Trim(after, `.,;:?)]}*%\`) != "": // the secret has ended
		case secret.Kind == find.Cookie:
			return "Cookie: session=" + filler + after
		case strings.Contains(tail[shape.Token.With(":").Back(tail, at, 0):at], "://") && strings.HasSuffix(tail[:at], ":"):
			return "x://user:" + filler + after
		case secret.Kind == find.Password && shape.Quote.At(tail, at-1):
			return "password=" + tail[len(strings.TrimRight(tail[:at-1], `\`)):at] + filler + after
		case secret.Kind == find.Password:
			return "password=" + filler + after
		default:
			return "secret=" + filler + after
		}
	}
	return tail
}
