package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	// Words that put a value after "password", as in "the password for it is …".
	leadsToValue list = " is was to as be now | "
	// Words that may start the phrase in between.
	leadsOn list = " for of on at in has will should must back from i "
	// Words that end "the password is …" without being one, beyond those in -ed, -ing, -ly and the like.
	remarks list = " wrong correct incorrect right valid invalid weak strong short long empty blank set unset safe unsafe secure insecure secret private " +
		"public known unknown good bad ok okay fine new old same different simple easy hard complex ready here there below above what it this that " +
		"mine yours not now lost stolen forgotten hidden shown sent kept gone mandatory necessary temporary important present absent unique random " +
		"continue proceed login default something anything one me you them him her us again too enough case "
)

// mayLeadProse rules out, by their last letter, most words that merely contain a keyword: "passenger", "capital".
func mayLeadProse(name string) bool {
	return strings.IndexByte("adentwysADENTWYS", name[len(name)-1]) >= 0
}

// prose finds a secret that a sentence gives: "change my password to 'x'", "the API key is x".
func (s *scan) prose(name string, role Role, start, end int) int {
	if role > HoldsPassword {
		return end
	}
	text := shape.Clip(s.text, end, 160)
	previous := ""
	for i, words := end, 0; words < 8 && shape.Blank.At(text, i); words++ {
		i = shape.Blank.Skip(text, i)
		wordEnd := shape.Space.Until(text, i)
		word := text[i:wordEnd]
		if words == 0 || leadsToValue.has(strings.TrimSuffix(previous, ":")) || strings.HasSuffix(previous, ":") {
			if !shape.Lower.All(word) || role == HoldsPassword || len(word) >= 16 {
				v := s.valueAt(i)
				if s.saysSecret(name, role, v, previous) || role == HoldsPassword && words == 1 && s.saysWord(start, v, previous) {
					s.add(v.start, v.end, role.Kind())
					return v.end
				}
				if v.end > len(text) {
					return v.end - 128
				}
			}
		}
		changed := strings.HasPrefix(text[wordEnd:], " to ") && list(" changed updated reset set ").has(word)
		if bare := strings.TrimSuffix(word, ":"); words == 0 && !leadsToValue.has(bare) && (role == Maybe || !leadsOn.has(bare) && !changed) {
			break
		}
		if word == "" || strings.IndexByte(".!?;,", word[len(word)-1]) >= 0 {
			break
		}
		previous, i = word, wordEnd
	}
	return end
}

func (s *scan) saysSecret(name string, role Role, v value, previous string) bool {
	text := s.text[v.start:v.end]
	switch {
	case text == "" || shape.Address(text):
		return false
	case role != HoldsPassword:
		if role == Maybe && !strings.EqualFold(name, "key") {
			return false
		}
		return Generated(name, text) || role == HoldsSecret && (s.cut(v.end) || previous != "") && shape.Random(text, 8) && !shape.UUID(text) && !isCallID(text)
	case standIn(text):
		return false
	case v.quoted && previous == "":
		// The quote may be the one that closes the string around "… password ".
		return shape.Alnum.At(s.text, v.start) && !strings.Contains(text, " ")
	case v.quoted:
		return !strings.Contains(text, "@") || !strings.Contains(text, " ")
	case shape.Digit.All(text):
		return len(text) >= 4 && previous != "" && !strings.HasPrefix(previous, "to") || len(text) >= 6 && len(text) < 10
	}
	return chosen(text)
}

// saysWord accepts an ordinary word as a password only where the sentence leaves no other reading.
func (s *scan) saysWord(nameStart int, v value, previous string) bool {
	word := strings.ToLower(s.text[v.start:v.end])
	if !shape.Letter.All(word) || len(word) < 4 || remarks.has(word) || descriptions.has(word) || literals.has(word) || !s.endsSentence(v.end) {
		return false
	}
	for _, ending := range [...]string{"ed", "ing", "ly", "ble", "ive", "al", "ous", "ful", "less", "ent"} {
		if strings.HasSuffix(word, ending) {
			return false
		}
	}
	before := strings.ToLower(s.text[max(0, nameStart-12):nameStart])
	return previous == "is" || previous == "is:" || previous == "to" && (strings.HasSuffix(before, "change my ") || strings.HasSuffix(before, "set my "))
}

var (
	symbols   = shape.Of("!@#$%^&*+=~")
	sentences = shape.Letter.With("-'’*_/!()")
)

// chosen reports whether a bare word looks like a password rather than a part of the sentence.
func chosen(word string) bool {
	switch {
	case len(word) < 5 || isType(word) || standIn(word) || code(word) || shape.Address(word) || shape.UUID(word):
		return false
	case sentences.All(word):
		return shape.Random(strings.TrimRight(word, "!"), 10)
	case !shape.Letter.Any(word):
		return false
	}
	// "8-character", "sha256sum.txt" and "user=me" are not.
	if dash := strings.IndexByte(word, '-'); dash > 0 && shape.Digit.All(word[:dash]) && shape.Plain(word[dash:]) {
		return false
	}
	if dot := strings.LastIndexByte(word, '.'); dot > 0 && len(word)-dot <= 5 && shape.Lower.All(word[dot+1:]) && shape.Name.All(word) {
		return false
	}
	if sign := strings.IndexAny(word, "=:"); sign > 0 && sign < len(word)-2 && shape.Plain(word[:sign]) {
		return false
	}
	return shape.Digit.Any(word) || symbols.Any(word)
}
