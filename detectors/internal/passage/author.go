package passage

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/detectors/internal/tree"
)

var (
	// The second line has what mail programs call the sender in the other built-in languages.
	authorKeys = []string{
		"from", "sender", "author", "reporter", "requester", "creator", "submitter", "by",
		"absender", "remitente", "remetente", "expéditeur", "expediteur", "отправитель", "מאת", "差出人", "送信者", "发件人",
	}
	// These are "from" in other languages, and name an author only with an address. "de" is a language's code too.
	fromKeys = []string{"von", "de", "от"}
	// What follows such a word in a key, or is a key below it, best first.
	identityKeys = []string{"email", "address", "login", "username", "handle", "name"}
)

// describe finds who wrote a record. One that names nobody is by whoever wrote the record around it.
func (s *splitter) describe(node tree.Node) {
	var author, user, label string
	var addresses []string
	prose := false
	for _, child := range node.Children {
		switch words := keyWords(child.Key); {
		case givesAuthor(words, child.Text) && (author == "" || strings.Contains(identity(child), "@")):
			author = identity(child)
		case slices.Equal(words, []string{"user"}), slices.Equal(words, []string{"user", "profile"}):
			user = identity(child)
		}
		switch value := child.Text; {
		case strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{"):
		case isProse(value):
			prose = true
		case strings.Contains(value, "@") && !strings.Contains(value, " "):
			addresses, s.amongData = append(addresses, value), true
		case target.IsFileName(value):
			label, s.amongData = cmp.Or(label, short(value)), true
		case value != "" && !s.amongData:
			s.amongData = target.ShapeOf(value).Distinctive()
		}
	}
	s.record.Label = cmp.Or(label, s.record.Label)
	if author = cmp.Or(author, user); author == "" && s.record.Author == "" {
		author = onEnvelope(node)
	}
	if author != "" {
		s.record.Author, s.record.Presumed = author, false
	} else if prose && len(addresses) == 1 && s.record.Author == "" {
		s.record.Author, s.record.Presumed = short(addresses[0]), true
	}
}

func isProse(value string) bool {
	const shortest = 40
	unspaced := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai) }
	return len(value) >= shortest && (strings.Contains(value, " ") || strings.ContainsFunc(value, unspaced)) && !target.IsFileName(value)
}

// An envelope is this close to the text that it belongs to.
const deepestEnvelope = 3

// onEnvelope returns the mail address that a record gives for its prose further down, as in a list of headers or in "via.source.from".
func onEnvelope(node tree.Node) string {
	var author string
	for _, child := range node.Children {
		if author == "" && child.Children != nil && (!child.Record || !holdsProse(child, deepestEnvelope)) {
			author = senderIn(child, deepestEnvelope)
		}
	}
	if author == "" || !holdsProse(node, deepestEnvelope) {
		return ""
	}
	return author
}

// senderIn looks into objects and labelled fields. The items of any other list are records with authors of their own.
func senderIn(node tree.Node, depth int) string {
	for _, child := range node.Children {
		var found string
		switch label := labelOf(child, !node.Record); {
		case label != "" && namesAuthor(keyWords(label)):
			found = short(child.Children[slices.IndexFunc(child.Children, isValue)].Text)
		case !node.Record:
		case strings.EqualFold(child.Key, "from") || strings.EqualFold(child.Key, "sender"): // "created_by" this far down is about something else
			found = identity(child)
		case depth > 1:
			found = senderIn(child, depth-1)
		}
		if strings.Contains(found, "@") {
			return found
		}
	}
	return ""
}

func holdsProse(node tree.Node, depth int) bool {
	return isProse(node.Text) || depth > 0 && slices.ContainsFunc(node.Children, func(child tree.Node) bool { return holdsProse(child, depth-1) })
}

// keyWords leaves whole a key in a script without spaces.
func keyWords(key string) []string {
	if first, _ := utf8.DecodeRuneInString(key); unicode.Is(unicode.Han, first) {
		return []string{key}
	}
	return text.SplitName(key)
}

func givesAuthor(key []string, value string) bool {
	return namesAuthor(key) || len(key) == 1 && slices.Contains(fromKeys, key[0]) && strings.Contains(value, "@")
}

func namesAuthor(key []string) bool {
	for len(key) > 1 && slices.Contains(identityKeys, key[len(key)-1]) {
		if key = key[:len(key)-1]; len(key) == 1 && key[0] == "owner" {
			return true
		}
	}
	return len(key) > 0 && len(key) <= 2 && slices.Contains(authorKeys, key[len(key)-1])
}

// identity is the best name in a value such as {"name": "Ann", "emailAddress": "ann@example.com"}.
func identity(node tree.Node) string {
	for _, wanted := range identityKeys {
		for _, child := range node.Children {
			if slices.Contains(text.SplitName(child.Key), wanted) && identity(child) != "" {
				return identity(child)
			}
		}
	}
	return short(node.Text)
}

func short(value string) string {
	const longest = 120
	if value = strings.Trim(value, `'" `); len(value) > longest || value == "null" || value == "None" {
		return ""
	}
	return value
}
