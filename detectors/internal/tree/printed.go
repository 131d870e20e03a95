package tree

import (
	"regexp"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/text"
)

var printedOpening = regexp.MustCompile(`^[\[{\s]+(['"]|\w+\()`)

// printed reads what a language prints for its own objects, such as {'a': [User(name='b')]},
// and JSON that was cut short. No grammar covers these, so it accepts anything and drops no word.
type printed struct {
	source string
	at     int
}

func (p *printed) value(key string, depth int) Node {
	for p.at < len(p.source) && strings.IndexByte(" \t\n", p.source[p.at]) >= 0 {
		p.at++
	}
	start := p.at
	for ; p.at < len(p.source); p.at++ {
		switch c := p.source[p.at]; {
		case (c == '\'' || c == '"') && p.at == start:
			return Node{Key: key, Text: p.quoted(c)}
		case c == '[' && strings.HasPrefix(p.source[p.at:], "[REDACTED:"):
			_, size := text.Placeholder(p.source[p.at:])
			p.at += max(size-1, 0)
		case (c == '{' || c == '[' || c == '(') && depth < deepest:
			name := p.source[start:p.at]
			node := p.members(key, depth+1)
			node.Text = name
			return node
		case strings.IndexByte(",=}])", c) >= 0 || c == ':' && strings.HasPrefix(p.source[p.at:], ": "):
			return Node{Key: key, Text: p.source[start:p.at]}
		}
	}
	return Node{Key: key, Text: p.source[start:]}
}

func (p *printed) members(key string, depth int) Node {
	node, own := Node{Key: key}, key
	for p.at++; p.at < len(p.source); {
		child := p.value(own, depth)
		var next byte
		if p.at < len(p.source) {
			next = p.source[p.at]
		}
		if (next == ':' || next == '=') && own == key && child.Children == nil {
			own, node.Record = child.Text, true
		} else if own = key; child.Text != "" || child.Children != nil {
			node.Children = append(node.Children, child)
		}
		if next != 0 && strings.IndexByte(",:=}])", next) >= 0 {
			if p.at++; strings.IndexByte("}])", next) >= 0 {
				break
			}
		}
	}
	return node
}

func (p *printed) quoted(quote byte) string {
	var out strings.Builder
	for p.at++; p.at < len(p.source) && p.source[p.at] != quote; p.at++ {
		// Other escapes are undone with the rest of the text.
		if rest := p.source[p.at:]; len(rest) > 1 && rest[0] == '\\' {
			if p.at++; rest[1] == 'n' {
				out.WriteByte('\n')
				continue
			} else if rest[1] != quote && rest[1] != '\\' {
				out.WriteByte('\\')
			}
		}
		out.WriteByte(p.source[p.at])
	}
	p.at = min(p.at+1, len(p.source))
	return out.String()
}
