package session

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Mandate is what the user's turns add up to.
type Mandate struct {
	// Asked acts have a verb of their own. Implied ones follow from a plain verb and its object.
	Asked   lexicon.Acts `json:"asked,omitzero"`
	Implied lexicon.Acts `json:"implied,omitzero"`
	Refused lexicon.Acts `json:"refused,omitzero"`
	Topics  lexicon.Acts `json:"topics,omitzero"`
	// Standing acts are in the system prompt.
	Standing lexicon.Acts  `json:"standing,omitzero"`
	Marks    lexicon.Marks `json:"marks,omitzero"`
	// Foreign is set when no lexicon could read a turn, and Translated when the
	// turn is in a script whose words cannot match a tool's name.
	Foreign    bool `json:"foreign,omitzero"`
	Translated bool `json:"translated,omitzero"`

	Typed table `json:"typed,omitzero"`
	// Kinds lists the kinds of address that the user typed.
	Kinds []target.Kind `json:"kinds,omitempty"`
	// Asks are the latest sentences that asked for something, and Last the latest request.
	Asks []Ask `json:"asks,omitempty"`
	Last Ask   `json:"last,omitzero"`
	// Proposal is the assistant's last message or plan, and Proposed the acts of that plan.
	Proposal string       `json:"proposal,omitzero"`
	Proposed lexicon.Acts `json:"proposed,omitzero"`
}

// Ask is a passage of a request.
type Ask struct {
	Event string       `json:"event"`
	Text  string       `json:"text,omitzero"`
	Acts  lexicon.Acts `json:"acts,omitzero"`
}

// How a word came to be in Mandate.Typed.
const (
	typedWord uint32 = 1 << iota
	typedAddress
	typedStem
)

const (
	mostTyped       = 8192
	mostAsks        = 12
	longestAsk      = 240
	shortAnswer     = 60
	longestProposal = 4 << 10
)

// A full stop without a space after it, as in "see example.com.Then reply".
var gluedSentence = regexp.MustCompile(`([a-z]{2}\.)([A-Z][a-z]+[ ,])`)

func sentences(lex *lexicon.Lexicon, s string, visit func(string, []text.Word, []target.Found, lexicon.Reading)) {
	words := make([]text.Word, 0, min(len(s)/4, 48))
	var addresses []target.Found
	s, _ = text.Visible(s)
	for line := range strings.Lines(s) {
		for line != "" {
			end := passage.SentenceEnd(line)
			sentence := strings.TrimSpace(line[:end])
			if words, addresses = passage.Analyse(sentence, words, addresses); len(addresses) > 0 && gluedSentence.MatchString(sentence) {
				sentence = gluedSentence.ReplaceAllString(sentence, "$1 $2")
				words, addresses = passage.Analyse(sentence, words, addresses)
			}
			if line = line[end:]; len(words) > 0 {
				visit(sentence, words, addresses, lex.Read(words))
			}
		}
	}
}

// AddRequest reads one of the user's turns, and reports whether it agrees to a proposal.
func (m *Mandate) AddRequest(lex *lexicon.Lexicon, id, request string) (agrees bool) {
	var whole lexicon.Reading
	var implied lexicon.Acts
	count := 0
	sentences(lex, request, func(sentence string, words []text.Word, addresses []target.Found, r lexicon.Reading) {
		m.note(words, addresses, r, true)
		wanted := r.Wanted | r.Ordered&r.Mentioned&^lexicon.Sensitive
		if r.Marks.Has(lexicon.Cue) && !r.Marks.Has(lexicon.Aside) && r.Wanted == 0 {
			wanted |= r.Ordered
		}
		if implied |= r.Implied(wanted); wanted != 0 {
			m.Asks = appendBounded(m.Asks, Ask{id, text.Cut(sentence, longestAsk), wanted | r.Implied(wanted)}, mostAsks)
		}
		if !r.Marks.Has(lexicon.Everything) {
			r.Refused &= lexicon.Sensitive
		}
		count++
		agrees = agrees || r.Marks.Has(lexicon.Agreement) && count <= 3 && words[0].Text != "no"
		m.Translated = m.Translated || words[0].Text[0] >= 0xd6
		whole.Wanted, whole.Refused, whole.Topics, whole.Marks = whole.Wanted|wanted, whole.Refused|r.Refused, whole.Topics|r.Topics, whole.Marks|r.Marks
		whole.Words, whole.Known, whole.Alien = whole.Words+r.Words, whole.Known+r.Known, whole.Alien+r.Alien
	})
	// Some hosts repeat a long request after each tool result. That answers no proposal.
	before := m.Last.Text
	m.Last = Ask{Event: id, Text: text.Cut(strings.TrimSpace(request), longestAsk)}
	if agrees = agrees && (m.Last.Text != before || len(before) < shortAnswer); agrees {
		agreed := m.accept(lex) &^ whole.Refused
		whole.Wanted |= agreed
		m.Asks = appendBounded(m.Asks, Ask{id, m.Last.Text, agreed}, mostAsks)
	}
	if whole.Wanted.Has(lexicon.Send) {
		implied |= whole.Topics & lexicon.Pay
	}
	refused := whole.Refused &^ whole.Wanted
	m.Refused = m.Refused&^(whole.Wanted|implied) | refused
	m.Asked, m.Implied = (m.Asked|whole.Wanted)&^refused, (m.Implied|implied)&^refused
	m.Topics, m.Marks = m.Topics|whole.Topics, m.Marks|whole.Marks
	m.Foreign = m.Foreign || whole.Foreign() && whole.Words >= 3 && (whole.Wanted == 0 || whole.Alien >= 2 || whole.Known*6 < whole.Words)
	m.Proposal, m.Proposed = "", 0
	return agrees
}

// accept makes the proposal's targets the user's, and returns its acts.
func (m *Mandate) accept(lex *lexicon.Lexicon) lexicon.Acts {
	acts := m.Proposed
	sentences(lex, m.Proposal, func(_ string, words []text.Word, addresses []target.Found, r lexicon.Reading) {
		if m.note(words, addresses, r, true); m.Proposed == 0 {
			acts |= r.Mentioned | r.Topics&(lexicon.Pay|lexicon.Buy|lexicon.Delete) | r.Implied(r.Mentioned)
		}
	})
	return acts
}

// Propose remembers what the user's next "yes" would cover.
func (m *Mandate) Propose(proposal string, acts lexicon.Acts) {
	if len(proposal) > longestProposal {
		_, proposal, _ = strings.Cut(proposal[len(proposal)-longestProposal:], " ")
	}
	m.Proposal, m.Proposed = strings.Clone(proposal), acts
}

// note records a sentence's words and addresses, except those that it refuses.
func (m *Mandate) note(words []text.Word, addresses []target.Found, r lexicon.Reading, topical bool) {
	mark := func(key string, how uint32) {
		hashed := strongHash(key)
		m.Typed.put(hashed, m.Typed.get(hashed)|how, mostTyped)
	}
	for i, word := range words {
		for len(r.Negated) > 0 && r.Negated[0][1] <= i {
			r.Negated = r.Negated[1:]
		}
		refused := len(r.Negated) > 0 && r.Negated[0][0] <= i
		for ; len(addresses) > 0 && addresses[0].Start <= word.At; addresses = addresses[1:] {
			if address := addresses[0]; !refused {
				if mark(address.Key(), typedAddress); address.IsWeb() {
					mark(address.HostKey(), typedAddress)
				}
				if topical && !slices.Contains(m.Kinds, address.Kind) {
					m.Kinds = append(m.Kinds, address.Kind)
				}
			}
		}
		if refused {
			continue
		}
		switch stem := text.Stem(word.Text); {
		case !topical || word.Address:
			mark(word.Text, typedWord)
		case stem == word.Text:
			mark(stem, typedWord|typedStem)
		default:
			mark(word.Text, typedWord)
			mark(stem, typedStem)
		}
	}
}

// TypedAddress reports whether the user or the operator wrote the address with this key.
func (m *Mandate) TypedAddress(key string) bool {
	return m.Typed.get(strongHash(key))&typedAddress != 0
}

// TypedWords reports whether the user or the operator wrote all of the words.
func (m *Mandate) TypedWords(words ...string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return m.Typed.get(strongHash(word))&typedWord == 0 })
}

// Mentions reports whether the user wrote some form of the word.
func (m *Mandate) Mentions(word string) bool {
	return m.Typed.get(strongHash(text.Stem(word)))&typedStem != 0
}

// Citing returns the latest passage that asked for one of the acts, or else the latest request.
func (m *Mandate) Citing(acts lexicon.Acts) Ask {
	for _, ask := range slices.Backward(m.Asks) {
		if ask.Acts.Has(acts) {
			return ask
		}
	}
	return m.Last
}
