package find

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// passwordWords are "password" in other languages, without the endings that they take.
var passwordWords = []string{
	"passwort", "kennwort", "mot de passe", "mot_de_passe", "motdepasse", "contraseña", "contrasena", "contrasenya", "senha", "palavra-passe",
	"wachtwoord", "hasło", "haslo", "heslo", "lösenord", "losenord", "passord", "adgangskode", "kodeord", "salasana", "jelszó", "jelszav",
	"parola d'ordine", "parola", "şifre", "lozinka", "kata sandi", "mật khẩu", "пароль", "парола", "κωδικός",
	"密码", "密碼", "口令", "パスワード", "暗証番号", "비밀번호", "암호", "पासवर्ड", "รหัสผ่าน", "סיסמה", "סיסמא", "كلمة المرور", "كلمة السر", "رمز عبور",
}

const (
	// Words that put a value after "password": forms of "to be", and the "to" of "change it to".
	foreignLinks list = " ist lautet war auf zu est c'est c’est sera était par es será era é è para por luidt naar jest brzmi na je är till er til adalah là это на είναι هي هو היא "
	// The same, but also English words, so they count only after another language's word for "password".
	sharedLinks list = " is to on a en in este - – — "
	// Scripts without spaces glue these to the value.
	gluedLinks = "是为為成はをが는은을를：＝อ"
)

// passwordKeywords lists each word as it starts a sentence too, since the search folds only ASCII.
func passwordKeywords() []string {
	// Many languages borrow "password". The others are too vague to name a field.
	words := append(slices.Clone(passwordWords), "password", " clave", " mdp")
	for _, word := range passwordWords {
		first, size := utf8.DecodeRuneInString(word)
		for _, form := range []string{string(unicode.ToUpper(first)) + word[size:], strings.ToUpper(word)} {
			if form = strings.Map(lowerASCII, form); !slices.Contains(words, form) {
				words = append(words, form)
			}
		}
	}
	return words
}

func lowerASCII(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	return r
}

// namesPassword reports whether a key or a column's name ends in one of passwordWords.
func namesPassword(name string) bool {
	for _, word := range passwordWords {
		if start := len(name) - len(word); start >= 0 && (name[start]|0x20 == word[0] || word[0] >= utf8.RuneSelf && name[start] >= utf8.RuneSelf) && strings.EqualFold(name[start:], word) {
			return true
		}
	}
	return false
}

// foreignProse finds the password in "Mein Passwort für die Bank ist x" or "我的密码是x".
func (s *scan) foreignProse(at, end int) int {
	borrowed := strings.EqualFold(s.text[at:end], "password")
	if !borrowed {
		s.column(at, end)
	}
	text := shape.Clip(s.text, end, 160)
	i, linked, label := end, !borrowed, false
	if !borrowed && utf8.RuneCountInString(s.text[at:end])*3 > end-at {
		i = wordEnd(text, end, func(r rune) bool { return !unicode.IsLetter(r) }) // an ending, as in "salasanani"
		if i-end > 6 {
			return end
		}
	}
	if closed := emphasis.Skip(text, quoteAt(text, i)); strings.HasPrefix(text[closed:], ":") {
		i = closed
	} else if quoted := quoteAt(text, i); quoted > i && !shape.Blank.At(text, quoted) && !shape.Letter.At(text, quoted) {
		return end // the word is a string in a program
	}
	for words := 0; words < 10; words++ {
		if i = skipBlanks(text, i); linked && words > 0 && shape.Space.At(text, i) {
			i, label = shape.Space.Skip(text, i), false // the value has a line of its own
		}
		if i >= len(text) || shape.Space[text[i]] {
			break
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		switch {
		case strings.ContainsRune("。！？.!?;", r) && (size > 1 || !shape.Alnum.At(text, i+1)):
			return end
		case r == ',' || r == '，':
			i, linked = i+size, false
		case r == ':' || r == '=' || strings.ContainsRune(gluedLinks, r):
			if borrowed && size == 1 && !linked {
				return end // the finder of named values reads this
			}
			i, linked, label = i+size, true, words == 0 && !unicode.IsLetter(r)
		case unspaced(r) && unicode.In(r, unicode.L, unicode.M):
			i, linked = wordEnd(text, i+size, func(r rune) bool { return !unspaced(r) || !unicode.IsLetter(r) || strings.ContainsRune(gluedLinks, r) }), false
		default:
			if v := s.foreignValue(i); linked && s.isPassword(v, label, words > 0) {
				s.add(v.start, v.end, Password)
				return v.end
			}
			next := wordEnd(text, i+size, func(r rune) bool { return unicode.IsSpace(r) || unspaced(r) || r == ':' })
			word := strings.ToLower(text[i:next])
			if strings.ContainsAny(word[len(word)-1:], ".!?;") || word == "password" {
				return end // the sentence ends, or this finder wakes again
			}
			i, label = next, false
			linked = foreignLinks.has(word) || !borrowed && sharedLinks.has(word) || linked && words > 0 && adverbs.has(word)
		}
	}
	return end
}

// Words that may stand between the link and the value.
const adverbs list = " jetzt nun übrigens maintenant désormais ahora agora ora adesso nu teraz теперь "

var foreignQuotes = [...][2]string{{"„", "“"}, {"„", "”"}, {"«", "»"}, {"»", "«"}, {"「", "」"}, {"『", "』"}}

// foreignValue is valueAt with other languages' quotes. A bare value ends where a script without spaces resumes.
func (s *scan) foreignValue(i int) value {
	near := scan{text: shape.Clip(s.text, i, 256)}
	for _, pair := range foreignQuotes {
		if rest, opened := strings.CutPrefix(near.text[i:], pair[0]); opened {
			if inner, _, closed := strings.Cut(rest, pair[1]); closed && !strings.Contains(inner, "\n") {
				start := skipBlanks(near.text, i+len(pair[0]))
				return value{start, start + len(strings.TrimSpace(inner)), true}
			}
		}
	}
	if v := near.valueAt(i); v.quoted {
		return v
	}
	near.text = near.text[:wordEnd(near.text, i, unspaced)]
	return near.bareAt(i)
}

// isPassword takes an ordinary word only in quotes after a link, or alone after a label such as "Contraseña:".
func (s *scan) isPassword(v value, label, linked bool) bool {
	text := s.text[v.start:v.end]
	switch {
	case text == "" || standIn(text) || shape.Address(text) || namesPassword(text):
		return false
	case v.quoted:
		return linked || !strings.Contains(text, " ") && !shape.Plain(text)
	case shape.Digit.All(text):
		return len(text) >= 6 || len(text) >= 4 && linked
	case label && shape.Letter.All(text):
		return len(text) >= 4 && !descriptions.has(strings.ToLower(text)) && lineEnd(s.text, v.end)
	}
	return chosen(text)
}

// unspaced is true of Thai, the scripts of East Asia, and their punctuation.
func unspaced(r rune) bool { return r >= 0x2E80 && r != utf8.RuneError || r >= 0x0E00 && r <= 0x0E7F }

func wordEnd(text string, i int, ends func(rune) bool) int {
	if n := strings.IndexFunc(text[i:], ends); n >= 0 {
		return i + n
	}
	return len(text)
}

// skipBlanks also skips the no-break spaces that French puts before a colon.
func skipBlanks(text string, i int) int {
	return wordEnd(text, i, func(r rune) bool { return r == '\n' || r == '\r' || !unicode.IsSpace(r) })
}
