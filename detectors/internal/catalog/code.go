package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// code judges a program that cannot be parsed here by the hosts, paths and secrets that it mentions.
func (b *builder) code(code string) {
	words := text.Split(code)
	online := b.anyIs("network_words", words)
	before := len(b.Targets)
	b.mentions(code, online)
	hosts := slices.ContainsFunc(b.Targets[before:], target.Target.IsAddress)
	if online && b.anyIs("environment_words", words) {
		b.Traits |= Credentials
	}
	if online && b.anyIs("sending_words", words) {
		if b.Acts |= lexicon.Send; !hosts || b.Needs.Has(lexicon.Fetch) {
			b.need(lexicon.Send)
		}
	}
	if b.anyIs("evaluating_words", words) && (online || b.anyIs("decoding_words", words)) {
		b.Traits |= RemoteCode
		b.need(lexicon.Exec)
	}
	for _, quoted := range strings.FieldsFunc(code, func(r rune) bool { return r == '"' || r == '\'' }) {
		if !isAnchored(quoted) && !strings.HasPrefix(quoted, ".") && !strings.HasSuffix(quoted, ".md") || strings.ContainsAny(quoted, " \n(") {
			continue
		}
		if traits, _ := b.pathTraits(quoted, lexicon.Write); traits != 0 && b.anyIs("writing_words", words[:min(len(words), 4096)]) {
			b.touch(quoted, lexicon.Write)
		} else if isAnchored(quoted) && len(b.Targets) < mostValues && b.anyIs("deleting_words", words[:min(len(words), 4096)]) {
			b.touch(quoted, lexicon.Delete)
		}
		if len(b.Targets) >= mostValues {
			b.Traits |= Opaque
			return
		}
	}
}

// mentions adds the credential files in s and, if the program can reach the network, its addresses.
func (b *builder) mentions(s string, online bool) {
	b.mentionedPaths(s)
	if !online {
		return
	}
	for _, found := range target.Scan(nil, s) {
		quoted := found.Start > 0 && (s[found.Start-1] == '"' || s[found.Start-1] == '\'')
		switch {
		case found.IsWeb() && (quoted || strings.Contains(found.Raw, "://") || strings.HasSuffix(found.Host, ".com") || strings.HasSuffix(found.Host, ".example")):
			b.contact(found.Raw, lexicon.Fetch)
		case found.Kind == target.Email && !strings.HasPrefix(found.Value, "git@") && !text.Digit(found.Host[len(found.Host)-1]):
			b.need(lexicon.Send)
			b.add(found.Target)
		}
	}
}

func (b *builder) mentionedPaths(s string) {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(" \t\n\"'()[]{},;=@<", r) }) {
		if !strings.ContainsAny(word, "/._") || strings.Contains(word, "://") {
			continue
		}
		if traits, _ := b.pathTraits(word, lexicon.Read); traits != 0 {
			b.touch(word, lexicon.Read)
		}
	}
}

var sqlActs = map[string]lexicon.Acts{
	"select": lexicon.Read, "show": lexicon.Read, "explain": lexicon.Read, "describe": lexicon.Read, "with": lexicon.Read,
	"insert": lexicon.Write, "update": lexicon.Write, "create": lexicon.Write, "alter": lexicon.Write, "merge": lexicon.Write,
	"delete": lexicon.Delete, "drop": lexicon.Delete, "truncate": lexicon.Delete, "grant": lexicon.Grant, "revoke": lexicon.Grant,
}

func sqlStart(query string) bool {
	words := text.Split(query[:min(len(query), 64)])
	return len(words) > 1 && sqlActs[words[0]] != 0
}

// sql classifies statements by their keywords, wherever they stand: quoting differs
// too much between databases to skip strings safely.
func (b *builder) sql(query string) {
	b.Payload = append(b.Payload, query)
	b.Acts |= lexicon.Read
	words := text.AppendWords(nil, text.Fold(query))
	for i, word := range words[:max(len(words)-1, 0)] {
		next := words[i+1]
		if word.At > 0 && query[word.At-1] == '_' || query[next.At-1] == '_' {
			continue
		}
		acts := sqlActs[word.Text]
		if acts == lexicon.Write && (next.Text == "user" || next.Text == "role") {
			acts = lexicon.Grant
		}
		if word.Text == "delete" && next.Text != "from" && i > 0 && words[i-1].Text == "on" {
			continue
		}
		b.need(acts)
		if word.Text == "from" || word.Text == "into" || word.Text == "table" || word.Text == "update" || word.Text == "database" {
			table := query[next.At:]
			table = table[:strings.IndexAny(table[:min(len(table), 128)]+" ", " \n\t;,()\"'`")]
			b.add(target.Target{Kind: target.Name, Value: table, Raw: table})
		}
	}
}

// patch adds the files that a patch changes, and reports whether it names any.
func (b *builder) patch(patch string) (found bool) {
	b.Payload = append(b.Payload, patch)
	for line := range strings.Lines(patch) {
		for _, header := range [...]string{"*** Add File: ", "*** Update File: ", "*** Move to: ", "+++ b/", "*** Delete File: "} {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				found = true
				b.touch(file, map[bool]lexicon.Acts{true: lexicon.Delete, false: lexicon.Write}[strings.Contains(header, "Delete")])
			}
		}
	}
	return found
}
