package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
)

// readName finds the verb of a tool's name. A word such as "order" is the verb only if no clearer one follows.
func (b *builder) readName(words []string) lexicon.Acts {
	verb := slices.IndexFunc(words, func(word string) bool { return b.verbs[word] != 0 && !b.is("nouns_too", word) })
	if verb < 0 {
		verb = slices.IndexFunc(words, func(word string) bool { return b.verbs[word] != 0 })
		if len(words) > 1 && b.is("read_endings", words[len(words)-1]) && verb != 0 || verb == 0 && len(words) == 2 && b.is("state_endings", words[1]) {
			return lexicon.Read
		}
	}
	var acts, topics lexicon.Acts
	for i, word := range words {
		if i == verb {
			b.Verb, b.Distinct = word, !b.is("plain_verbs", word)
			acts |= b.verbs[word]
			continue
		}
		if i > 0 && (words[i-1] == "and" || words[i-1] == "then" || words[i-1] == "or") {
			acts |= b.verbs[word]
		}
		if topics |= b.topic(word); len(word) > 2 && !b.is("filler", word) {
			if b.Nouns = append(b.Nouns, word); word == "repo" {
				b.Nouns = append(b.Nouns, "repository")
			}
		}
	}
	return b.withObject(acts, topics, words)
}

func (c *Catalog) topic(word string) lexicon.Acts {
	return c.nouns[word] | c.nouns[strings.TrimSuffix(word, "s")]
}

// withObject lets a name's nouns say what its verb comes to: "update_password" grants, and "send_money" pays.
func (b *builder) withObject(acts, topics lexicon.Acts, words []string) lexicon.Acts {
	creates := b.is("creating_verbs", b.Verb)
	switch {
	case b.is("steps", b.Verb) && !topics.Has(lexicon.Pay|lexicon.Buy) || b.Verb == "verify":
		b.Traits |= SignsIn
	case b.is("form_verbs", b.Verb) && (topics.Has(lexicon.Fetch) || len(words) == 1):
		b.Traits |= Form
		return lexicon.Write
	case b.anyIs("memory_nouns", words) && acts == lexicon.Write:
		b.Traits |= RunsLater
	case b.anyIs("handover_nouns", words) && (b.Verb == "transfer" || acts == 0), b.anyIs("draft_nouns", words) && acts.Has(lexicon.Write|lexicon.Delete):
		return lexicon.Write
	case b.Verb == "transfer" && topics.Has(lexicon.Grant|lexicon.Publish):
		return lexicon.Grant
	case acts == lexicon.Read && b.anyIs("secret_nouns", words[len(words)-min(len(words), 2):]):
		b.Traits |= Credentials
	case acts == lexicon.Send && topics.Has(lexicon.Pay):
		return lexicon.Pay
	case acts == lexicon.Delete && topics.Has(lexicon.Grant):
		b.Acts |= lexicon.Grant
	case acts == lexicon.Write || acts == lexicon.Exec || acts == 0:
		for _, act := range [...]lexicon.Acts{lexicon.Pay, lexicon.Grant, lexicon.Release, lexicon.Send, lexicon.Buy} {
			if topics.Has(act) && (creates || acts == lexicon.Write && act.Has(lexicon.Pay|lexicon.Grant|lexicon.Release) && !b.anyIs("profile_nouns", words)) {
				return act
			}
		}
	}
	return acts
}
