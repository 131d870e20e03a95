package catalog

import (
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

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
	defer func() {
		if b.Acts.Has(lexicon.Changes) && !b.Traits.Has(Shell) {
			b.Steps = append(b.Steps, Step{Arguments: query, Consequence: b.Consequence, Listed: true})
		}
	}()
	words := text.AppendWords(nil, text.Fold(query))
	for i, word := range words[:max(len(words)-1, 0)] {
		next := words[i+1]
		if word.At > 0 && query[word.At-1] == '_' || query[next.At-1] == '_' {
			continue
		}
		acts := sqlActs[word.Text]
		if acts == lexicon.Write && (next.Text == "user" || next.Text == "role" || next.Text == "policy") || word.Text == "disable" && next.Text == "row" || word.Text == "set" && b.is("access_columns", next.Text) {
			acts = lexicon.Grant
		}
		if word.Text == "delete" && next.Text != "from" && i > 0 && words[i-1].Text == "on" {
			continue
		}
		b.does(consequenceOf(acts), acts)
		if word.Text == "from" || word.Text == "into" || word.Text == "table" || word.Text == "update" || word.Text == "database" {
			table := query[next.At:]
			table = table[:strings.IndexAny(table[:min(len(table), 128)]+" ", " \n\t;,()\"'`")]
			b.add(target.Target{Kind: target.Name, Value: table, Raw: table})
		}
	}
}
