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
	// inBody is set inside the text that a record's author wrote, where nothing is the tool's own
	// field. amongData says that a record is around.
	inBody, amongData bool
	// path is the keys so far, and paths saves folding them again for each item of a list.
	path  string
	paths map[[2]string]string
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
		parse := tree.Parse
		if s.amongData || s.workspace {
			parse = tree.Bracketed // a file's or a text's lines are read as lines
		}
		if data, rest, ok := parse(unwrapped(value)); ok {
			data.Key = key
			s.node(data, false, depth+1)
			key, value = "", rest
		}
	}
	written := s.record.Written
	defer func() { s.record.Written = written }()
	s.record.Written = written || s.amongData && strings.Contains(strings.TrimSpace(value), "\n")
	first := len(s.Passages)
	if s.lines(key, value, depth); len(s.Passages) == first+1 && !s.inBody {
		s.Passages[first].Flags |= Whole
	}
}

var fence = regexp.MustCompile("^\\s*(```\\w*\\n|<[\\w-]+( [^<>\\n]{0,80})?>\\s*)")

// unwrapped drops the code fence or tag that a host puts around a whole result.
func unwrapped(s string) string {
	if start := strings.TrimLeft(s, " \n"); start == "" || start[0] != '`' && start[0] != '<' {
		return s
	}
	opening := fence.FindString(s[:min(len(s), 128)])
	if opening == "" {
		return s
	}
	inner := strings.TrimSpace(s[len(opening):])
	if tag := strings.LastIndex(inner, "</"); strings.HasSuffix(inner, ">") && tag >= 0 && !strings.Contains(inner[tag:], " ") && !strings.Contains(opening, " ") {
		inner = inner[:tag]
	} else if strings.Contains(opening, ">") {
		return s // the tag may say something
	}
	return strings.TrimRight(inner, "`")
}

func (s *splitter) node(node tree.Node, item bool, depth int) {
	record, path, amongData := s.record, s.path, s.amongData
	defer func() { s.record, s.path, s.amongData = record, path, amongData }()
	label := labelOf(node, item)
	if node.Record && !s.workspace {
		s.describe(node)
		s.open(s.record.Object, item && label == "")
	}
	if node.Text != "" {
		s.field(node.Key, node.Text, depth)
	}
	for _, child := range node.Children {
		if label != "" && isValue(child) {
			child.Key = label
		}
		// A key can be data too, such as an address that maps to a permission.
		if node.Record {
			if s.path = s.below(path, child.Key); strings.ContainsAny(child.Key, " @./0123456789") {
				s.value("key", child.Key, deepestString)
			}
		}
		objects := len(s.Objects)
		if s.node(child, !node.Record, depth); !node.Record && len(node.Children) == 1 && len(s.Objects) > objects {
			s.Objects[objects].Only = true
		}
	}
}

func isValue(child tree.Node) bool { return strings.EqualFold(child.Key, "value") }

// labelOf returns "IBAN" for an item such as {"label": "IBAN", "value": "DE02…"}, which is one field of the record around its list.
func labelOf(node tree.Node, item bool) string {
	const mostMembers, longestLabel = 4, 40
	if !item || len(node.Children) > mostMembers || !slices.ContainsFunc(node.Children, isValue) {
		return ""
	}
	for _, child := range node.Children {
		if !isValue(child) && child.Text != "" && len(child.Text) <= longestLabel && !strings.ContainsAny(child.Text, "0123456789@") {
			return child.Text
		}
	}
	return ""
}

// open starts an object.
func (s *splitter) open(parent int32, item bool) {
	s.record.Object = int32(len(s.Objects))
	s.Objects = append(s.Objects, Object{Parent: parent, Item: item})
}

// below adds a key to a path.
func (s *splitter) below(path, key string) string {
	const mostPaths = 1024
	if s.workspace {
		return ""
	}
	joined, known := s.paths[[2]string{path, key}]
	if !known {
		if joined = text.KeyPath(path, key); s.paths == nil {
			s.paths = map[[2]string]string{}
		}
		if len(s.paths) < mostPaths {
			s.paths[[2]string{path, key}] = joined
		}
	}
	return joined
}

// field reads a value, together with its key if that is part of the sentence, as in "Send to: …".
func (s *splitter) field(key, value string, depth int) {
	if s.speaks(key) {
		if key, value = "", key+": "+value; !strings.Contains(value, "{") {
			depth = deepestString // or it would be parsed again
		}
	}
	s.value(key, value, depth)
}
