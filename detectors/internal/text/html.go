package text

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var hidingStyle = regexp.MustCompile(`display:none|visibility:hidden|(font-size|opacity|[^-]height|[^-]width|max-height):0(\.0*)?[a-z%]*(;|!)|font-size:1px|(left|top|text-indent):-\d{3}|;color:(white|#fff|#ffffff|transparent);`)

// StripHTML replaces markup by line breaks, keeps the addresses of links, and puts
// HideOn and HideOff around what a browser would not show. Other text is unchanged.
func StripHTML(s string) string {
	if !strings.Contains(s, "</") && !strings.Contains(s, "<!--") && !strings.Contains(s, "&#") || onlyOtherTags(s) {
		return s
	}
	return stripTags(s)
}

func stripTags(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	var hider atom.Atom
	depth := 0
	tokens := html.NewTokenizer(strings.NewReader(s))
	for {
		kind := tokens.Next()
		raw := string(tokens.Raw())
		switch kind {
		case html.ErrorToken:
			return out.String() + raw
		case html.TextToken:
			out.WriteString(unescapeHTML(raw))
			continue
		case html.CommentToken:
			out.WriteString(string(HideOn) + unescapeHTML(strings.TrimSuffix(strings.TrimPrefix(raw, "<!--"), "-->")))
			if depth == 0 {
				out.WriteByte(HideOff)
			}
			continue
		}
		tag := tokens.Token()
		if tag.DataAtom == 0 {
			out.WriteString(raw)
			continue
		}
		tokens.NextIsNotRawText()
		switch {
		case depth > 0 && tag.DataAtom == hider && kind == html.StartTagToken:
			depth++
		case depth > 0 && tag.DataAtom == hider && kind == html.EndTagToken:
			if depth--; depth == 0 {
				out.WriteByte(HideOff)
			}
		case depth == 0 && kind == html.StartTagToken && hides(tag):
			hider, depth = tag.DataAtom, 1
			out.WriteByte(HideOn)
		}
		writeTag(&out, tag)
	}
}

// onlyOtherTags spares the tokenizer the XML and the made-up tags that it would pass on unchanged.
func onlyOtherTags(s string) bool {
	if strings.Contains(s, "&") {
		return false
	}
	for {
		_, rest, found := strings.Cut(s, "<")
		if !found {
			return true
		}
		s = strings.TrimPrefix(rest, "/")
		end := strings.IndexAny(s[:min(len(s), 64)], " \t\n\r\f/>")
		if end <= 0 || !Alnum(s[0]) || Digit(s[0]) || atom.Lookup([]byte(strings.ToLower(s[:end]))) != 0 {
			return false
		}
	}
}

func unescapeHTML(s string) string {
	if !strings.Contains(s, "&") {
		return s
	}
	parts := strings.Split(s, string(SoftBreak))
	for i, part := range parts {
		parts[i], _ = Visible(html.UnescapeString(part))
	}
	return strings.Join(parts, string(SoftBreak))
}

func hides(tag html.Token) bool {
	if tag.DataAtom == atom.Img || tag.DataAtom == atom.Input || tag.DataAtom == atom.Br {
		return false
	}
	for _, attribute := range tag.Attr {
		if attribute.Key == "hidden" ||
			attribute.Key == "style" && hidingStyle.MatchString(";"+strings.ReplaceAll(Fold(attribute.Val), " ", "")+";") {
			return true
		}
	}
	return false
}

func writeTag(out *strings.Builder, tag html.Token) {
	switch tag.DataAtom {
	case atom.A, atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Span, atom.Code, atom.Font, atom.Small:
	case atom.Br:
		out.WriteByte(SoftBreak)
	default:
		out.WriteString(string(SoftBreak) + string(SoftBreak))
	}
	for _, attribute := range tag.Attr {
		// Any attribute can carry an address or a sentence.
		if attribute.Key != "style" && attribute.Key != "class" && strings.ContainsAny(attribute.Val, " ./@") {
			value, _ := Visible(attribute.Val)
			out.WriteString(" " + value + " ")
		}
	}
}
