package tree

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// These show that a text is a page, whose elements say how it looks and may hide some of it.
var presentation = []string{"html", "div", "span", "p", "br", "a", "img", "font", "style", "hidden", "script", "table", "ul", "ol", "svg"}

var errNoData = errors.New("the markup is no data")

// parseXML reads elements that hold either text or other elements. Attributes are fields too.
func parseXML(s string) (Node, bool) {
	decoder := xml.NewDecoder(strings.NewReader(s))
	decoder.Entity = xml.HTMLEntity
	all, err := readElement(decoder, xml.StartElement{}, 0)
	if len(all.Children) == 1 {
		all = all.Children[0]
	}
	return all, errors.Is(err, io.EOF) && all.Record && strings.TrimSpace(all.Text) == ""
}

func readElement(decoder *xml.Decoder, start xml.StartElement, depth int) (Node, error) {
	node, isPage := Node{Key: start.Name.Local}, slices.Contains(presentation, start.Name.Local)
	for _, attribute := range start.Attr {
		isPage = isPage || slices.Contains(presentation, attribute.Name.Local)
		node.Children = append(node.Children, Node{Key: attribute.Name.Local, Text: attribute.Value})
	}
	if isPage || depth > deepest {
		return node, errNoData
	}
	var content strings.Builder
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			child, err := readElement(decoder, token, depth+1)
			if err != nil {
				return node, errNoData
			}
			node.Children = append(node.Children, child)
		case xml.CharData:
			content.Write(token)
		case xml.ProcInst:
			if token.Target != "xml" {
				return node, errNoData
			}
		case xml.Comment, xml.Directive:
			return node, errNoData // as text, it counts as hidden
		default:
			node.Text, node.Record = strings.TrimSpace(content.String()), node.Children != nil
			return asList(node), err
		}
	}
}

// asList makes a list of an element whose children all have one name.
func asList(node Node) Node {
	if len(node.Children) > 1 && !slices.ContainsFunc(node.Children, func(child Node) bool { return child.Key != node.Children[0].Key }) {
		node.Children = []Node{{Key: node.Children[0].Key, Children: node.Children}}
	}
	return node
}
