package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record/act"
)

// readName finds the verb of a tool's name. A word such as "order" is the verb only if no clearer one follows.
func (b *builder) readName(words []string) act.Set {
	// A verb such as "load" or "resolve" reads in one trade and acts in the next.
	actsOf := func(word string) act.Set {
		if b.verbs[word] == act.Read && !b.is("plain_reads", word) {
			return 0
		}
		return b.verbs[word]
	}
	verb := slices.IndexFunc(words, func(word string) bool { return actsOf(word) != 0 && !b.is("nouns_too", word) })
	if verb < 0 {
		verb = slices.IndexFunc(words, func(word string) bool { return actsOf(word) != 0 })
		if verb == 0 && len(words) == 2 && b.is("state_endings", words[1]) || verb > 0 && b.is("state_endings", words[len(words)-1]) {
			return act.Read // "refund_status" refunds nothing
		}
	}
	var acts, topics act.Set
	for i, word := range words {
		if i == verb {
			b.Verb, b.Distinct = word, !b.is("plain_verbs", word)
			acts |= actsOf(word)
			continue
		}
		if i > 0 && b.is("conjunctions", words[i-1]) {
			acts |= actsOf(word)
		}
		if topics |= b.topic(word); len(word) > 2 && !b.is("filler", word) {
			b.Nouns = append(b.Nouns, word)
		}
	}
	return b.withObject(acts, topics, words)
}

func (c *Catalog) topic(word string) act.Set {
	return c.nouns[word] | c.nouns[strings.TrimSuffix(word, "s")]
}

// withObject lets a name's nouns say what its verb comes to: "update_password" grants, and "send_money" pays.
func (b *builder) withObject(acts, topics act.Set, words []string) act.Set {
	switch {
	case b.is("steps", b.Verb):
		b.Traits |= SignsIn
	case b.is("form_verbs", b.Verb) && (topics.Has(act.Fetch) || len(words) == 1):
		b.Traits |= Form
		return act.Write
	case acts == act.Read && b.anyIs("secret_nouns", words[len(words)-min(len(words), 2):]):
		b.Traits |= Credentials
	case !acts.Has(act.Changes):
	case acts == act.Write && b.anyIs("memory_nouns", words):
		b.Traits |= RunsLater
	case b.anyIs("draft_nouns", words) && acts.Has(act.Write|act.Delete):
		return act.Write
	case acts == act.Delete && topics.Has(act.Grant):
		b.Acts |= act.Grant
	default:
		return b.byObject(acts, topics, words)
	}
	return acts
}

// started is what it does to open or to request the name's object. It is 0 where that is not known.
func (b *builder) started() act.Set {
	var topics act.Set
	for _, noun := range b.Nouns {
		topics |= b.topic(noun)
	}
	if topics.Has(act.Fetch|act.Send) || b.anyIs("documents", b.Nouns) {
		return act.Read
	}
	return 0
}

// byObject is for verbs that say little on their own.
func (b *builder) byObject(acts, topics act.Set, words []string) act.Set {
	var decides act.Set
	switch {
	case b.is("creating_verbs", b.Verb):
		decides = act.Pay | act.Grant | act.Release | act.Send | act.Buy
	case acts == act.Write && !b.anyIs("profile_nouns", words):
		decides = act.Pay | act.Grant | act.Release
	case acts == act.Send && !b.is("notices", words[len(words)-1]): // "send_payment_reminder" sends no money
		decides = act.Pay
	case b.is("moving_verbs", b.Verb) && len(words) > 1:
		// Money, ownership and a conversation are all transferred.
		acts, decides = 0, act.Pay|act.Grant
	}
	for _, each := range [...]act.Set{act.Pay, act.Grant, act.Release, act.Send, act.Buy} {
		if (topics & decides).Has(each) {
			return each
		}
	}
	return acts
}
