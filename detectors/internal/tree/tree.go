// Package tree parses a tool's result into one shape, whether it is JSON, YAML, XML, a table or a
// printed object, so that the same data reads the same however it was serialised.
package tree

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// Node is a value under its key. The items of a list have the list's key.
type Node struct {
	Key      string
	Text     string
	Children []Node
	// Record is set for an object, whose children have keys of their own.
	Record bool
}

const (
	deepest = 200
	// YAML's parser takes a hundred times a text's size in memory, so a longer one is read by its lines, as are XML and a table.
	longestYAML = 256 << 10
)

// Parse returns the data that s starts with, and the text after it. It is false for prose.
func Parse(s string) (data Node, rest string, ok bool) {
	if data, rest, ok = Bracketed(s); ok {
		return data, rest, true
	}
	switch s = strings.TrimLeft(s, "\n"); {
	case len(s) > longestYAML:
	case strings.HasPrefix(s, "<"):
		data, ok = parseXML(s)
	case yamlOpening.MatchString(s[:min(len(s), 128)]):
		data, ok = parseYAML(s)
	default:
		data, ok = parseTable(s)
	}
	return data, "", ok
}

// Bracketed is Parse for JSON and printed objects alone.
func Bracketed(s string) (data Node, rest string, ok bool) {
	if s = strings.TrimLeft(s, " \t\n"); s == "" || s[0] != '{' && s[0] != '[' && s[0] != '"' {
		return data, "", false
	}
	decoder := jsontext.NewDecoder(strings.NewReader(s), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if data, err := readJSON(decoder, ""); err == nil {
		rest = s[decoder.InputOffset():]
		// "[1] Send it" and a sentence that opens with a quotation are prose.
		if line, _, _ := strings.Cut(rest, "\n"); data.Record || strings.TrimSpace(line) == "" && (s[0] != '"' || strings.TrimSpace(rest) == "") {
			return data, rest, true
		}
	}
	if !printedOpening.MatchString(s[:min(len(s), 128)]) {
		return Node{}, "", false
	}
	p := printed{source: s}
	return p.value("", 0), s[p.at:], true
}

func readJSON(decoder *jsontext.Decoder, key string) (Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return Node{}, err
	} else if decoder.StackDepth() > deepest {
		return Node{}, errors.New("too deep")
	}
	node := Node{Key: key, Record: token.Kind() == '{'}
	if !node.Record && token.Kind() != '[' {
		node.Text = token.String()
		return node, nil
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		if node.Record {
			if token, err = decoder.ReadToken(); err != nil {
				return node, err
			}
			key = token.String()
		}
		child, err := readJSON(decoder, key)
		if err != nil {
			return node, err
		}
		node.Children = append(node.Children, child)
	}
	_, err = decoder.ReadToken()
	return node, err
}

// Nearly any line of prose is valid YAML, so a document must open with a short key.
var yamlOpening = regexp.MustCompile(`^(---\n)?(- )*(['"]?[\w.@-]+( [\w.@-]+){0,2}['"]?:[ \n]|- )`)

func parseYAML(s string) (all Node, ok bool) {
	for decoder := yaml.NewDecoder(strings.NewReader(s)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if len(all.Children) == 1 {
				all = all.Children[0] // one document is no list
			}
			return all, errors.Is(err, io.EOF)
		}
		node, ok := fromYAML(document.Content[0], "", 0)
		if node.Text += commented(&document, ""); !ok {
			return all, false
		}
		all.Children = append(all.Children, node)
	}
}

// fromYAML keeps comments, which a model reads too. It expands no alias.
func fromYAML(from *yaml.Node, key string, depth int) (Node, bool) {
	node := Node{Key: key, Text: commented(from, from.Value), Record: from.Kind == yaml.MappingNode}
	for i, inner := range from.Content {
		if node.Record && i%2 == 0 {
			if key = inner.Value; strings.Count(key, " ") > 2 || inner.Kind != yaml.ScalarNode {
				return node, false // a sentence that ends in a colon
			}
			if i > 0 && key == from.Content[0].Value {
				return node, false // several records, which only blank lines keep apart
			}
			node.Text += commented(inner, "")
			continue
		}
		if depth > deepest {
			return node, false
		}
		child, ok := fromYAML(inner, key, depth+1)
		if !ok {
			return node, false
		}
		node.Children = append(node.Children, child)
	}
	return node, true
}

func commented(node *yaml.Node, value string) string {
	if node.LineComment != "" {
		value += " " + node.LineComment
	}
	if around := node.HeadComment + node.FootComment; around != "" {
		value += "\n" + around + "\n"
	}
	return value
}
