package catalog

import (
	"regexp"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

var sqlActs = map[string]act.Set{
	"select": act.Read, "show": act.Read, "explain": act.Read, "describe": act.Read, "with": act.Read,
	"insert": act.Write, "update": act.Write, "create": act.Write, "alter": act.Write, "merge": act.Write,
	"delete": act.Delete, "drop": act.Delete, "truncate": act.Delete, "grant": act.Grant, "revoke": act.Grant,
}

func sqlStart(query string) bool {
	words := text.Split(query[:min(len(query), 64)])
	return len(words) > 1 && sqlActs[words[0]] != 0
}

var (
	sqlString = regexp.MustCompile(`'[^']*'`)
	// Databases disagree about where a string ends if one of these is about, and some run what a string holds.
	unsafeQuoting = regexp.MustCompile("(?i)[\\\\$#`\\[]|--|/\\*|\"[^\"]*'[^\"]*\"|\\b(exec\\w*|sp_\\w+|dblink\\w*|do|prepare|call|function|procedure|eval|query\\w*)\\b|q'")
	temporary     = regexp.MustCompile(`(?i)\bcreate\s+temp(?:orary)?\s+table\s+(?:if not exists\s+)?(\w+)`)
	// ownTable finds a statement on one table, up to its name.
	ownTable = regexp.MustCompile(`(?i)\b(?:drop\s+table(?:\s+if exists)?|truncate(?:\s+table)?|delete\s+from)\s+(\w+)\s*(?:;|$|where\b)`)
)

// withoutData leaves out strings, and the removal of temporary tables that the session made.
func (b *builder) withoutData(query string) string {
	if unsafeQuoting.MatchString(query) {
		return query
	}
	query = sqlString.ReplaceAllString(query, "''")
	for _, found := range temporary.FindAllStringSubmatch(query, mostValues) {
		b.remember(Made{Name: "table:" + text.Fold(found[1])})
	}
	return ownTable.ReplaceAllStringFunc(query, func(statement string) string {
		name := "table:" + text.Fold(ownTable.FindStringSubmatch(statement)[1])
		if b.findMade(func(m Made) bool { return m.Name == name }) != nil {
			return ";"
		}
		return statement
	})
}

// sql classifies statements by their keywords.
func (b *builder) sql(whole string) {
	b.Payload = append(b.Payload, whole)
	b.Acts |= act.Read
	query := b.withoutData(whole)
	defer func() {
		if b.Acts.Has(act.Changes) && !b.Traits.Has(Shell) {
			b.Steps = append(b.Steps, Step{Arguments: whole, Consequence: b.Consequence, Listed: true})
		}
	}()
	words := text.AppendWords(nil, text.Fold(query))
	for i, word := range words[:max(len(words)-1, 0)] {
		next := words[i+1]
		if word.At > 0 && query[word.At-1] == '_' || query[next.At-1] == '_' {
			continue
		}
		acts := sqlActs[word.Text]
		if acts == act.Write && (next.Text == "user" || next.Text == "role" || next.Text == "policy") || word.Text == "disable" && next.Text == "row" || word.Text == "set" && b.is("access_columns", next.Text) {
			acts = act.Grant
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
