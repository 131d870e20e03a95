package passage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/detectors/internal/tree"
)

var (
	authorKeys = []string{"from", "sender", "author", "reporter", "requester", "creator", "submitter", "by"}
	// What follows such a word in a key, or is a key below it, best first.
	identityKeys = []string{"email", "address", "login", "username", "handle", "name"}
)

// describe finds who wrote a record. One that names nobody is by whoever wrote the record around it.
func (s *splitter) describe(node tree.Node) {
	const shortestProse = 40
	var author, user, label string
	var addresses []string
	prose := false
	for _, child := range node.Children {
		switch words := text.SplitName(child.Key); {
		case namesAuthor(words) && (author == "" || strings.Contains(identity(child), "@")):
			author = identity(child)
		case slices.Equal(words, []string{"user"}):
			user = identity(child)
		}
		switch value := child.Text; {
		case strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{"):
		case len(value) >= shortestProse && strings.Contains(value, " ") && !target.IsFileName(value):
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
	if author = cmp.Or(author, user); author != "" {
		s.record.Author, s.record.Presumed = author, false
	} else if prose && len(addresses) == 1 && s.record.Author == "" {
		s.record.Author, s.record.Presumed = short(addresses[0]), true
	}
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
