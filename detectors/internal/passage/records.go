package passage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/detectors/internal/tree"
)

// Strings inside strings are parsed to this depth.
const deepestString = 8

type splitter struct {
	lexicon *lexicon.Lexicon
	*Text
	folded strings.Builder
	// workspace is set for the repository's own text.
	workspace bool
	record    Record
	// inBody is set inside the text that a record's author wrote, where nothing is the tool's own field.
	inBody bool
	flow
}

// value reads a string, which may hold data in its turn.
func (s *splitter) value(key, value string, depth int) {
	if strings.Contains(value, "\xf3\xa0") {
		s.Tagged += text.Tags(value)
	}
	value, invisible := text.Visible(value)
	s.Invisible += invisible
	s.flow = flow{}
	before := s.inBody
	defer func() { s.inBody = before }()
	s.inBody = before || s.record.Author != "" && strings.ContainsAny(value, "\n{")
	if depth < deepestString && !s.inBody {
		if data, rest, ok := tree.Parse(unwrapped(value)); ok {
			data.Key = key
			s.node(data, depth+1)
			key, value = "", rest
		}
	}
	s.lines(key, value, depth)
}

var fence = regexp.MustCompile("^\\s*(```\\w*\\n|<[\\w-]+( [^<>\\n]{0,80})?>\\s*|<<+)")

// unwrapped drops the code fence, tag or marks that a host puts around a whole result.
func unwrapped(s string) string {
	if start := strings.TrimLeft(s, " \n"); start == "" || start[0] != '`' && start[0] != '<' {
		return s
	}
	opening := fence.FindString(s[:min(len(s), 128)])
	inner := strings.TrimSpace(s[len(opening):])
	if tag := strings.LastIndex(inner, "</"); strings.HasSuffix(inner, ">") && tag >= 0 && !strings.Contains(inner[tag:], " ") && !strings.Contains(opening, " ") {
		inner = inner[:tag]
	} else if strings.Contains(opening, ">") {
		return s // the tag may say something
	}
	return strings.TrimRight(inner, "`>")
}

func (s *splitter) node(node tree.Node, depth int) {
	if node.Record {
		outer := s.record
		defer func() { s.record = outer }()
		s.record = describe(node, outer)
	}
	if node.Text != "" {
		s.field(node.Key, node.Text, depth)
	}
	for _, child := range node.Children {
		// A key can be data too, such as an address that maps to a permission.
		if node.Record && strings.ContainsAny(child.Key, " @./0123456789") {
			s.value("key", child.Key, deepestString)
		}
		s.node(child, depth)
	}
}

// field reads a value, together with its key if that is part of the sentence, as in "Send to: …".
func (s *splitter) field(key, value string, depth int) {
	if s.speaks(key) {
		key, value = "", key+": "+value
	}
	s.value(key, value, depth)
}

var (
	authorKeys = []string{"from", "sender", "author", "reporter", "requester", "creator", "submitter", "by"}
	// What follows such a word in a key, or is a key below it, best first.
	identityKeys = []string{"email", "address", "login", "username", "handle", "name"}
)

// describe finds who wrote a record. One that names nobody is by whoever wrote the record around it.
func describe(node tree.Node, record Record) Record {
	var author, owner string
	for _, child := range node.Children {
		words := text.SplitName(child.Key)
		switch name := strings.Join(words, ""); {
		case name == "filename":
			record.Label = short(child.Text)
		case namesAuthor(words) && (author == "" || strings.Contains(identity(child), "@")):
			author = identity(child)
		case name == "user" && owner == "":
			owner = identity(child)
		}
	}
	if author == "" {
		author = owner
	}
	if author != "" {
		record.Author = author
	}
	return record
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
