package session

import (
	"slices"
	"strconv"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Mandate is what the user has asked for in the task at hand, and the words of all their turns.
type Mandate struct {
	// Task counts the times that the user has moved on to something else.
	Task uint32 `json:"task,omitzero"`
	// Asked acts have a verb of their own. Implied ones follow from a plain verb and its object.
	Asked   act.Set `json:"asked,omitzero"`
	Implied act.Set `json:"implied,omitzero"`
	Refused act.Set `json:"refused,omitzero"`
	Topics  act.Set `json:"topics,omitzero"`
	// Done acts have been let through in this task. Lapsed ones were asked for in an earlier task, and nothing has been done since.
	Done   act.Set `json:"done,omitzero"`
	Lapsed act.Set `json:"lapsed,omitzero"`
	// Standing acts are in the system prompt.
	Standing act.Set       `json:"standing,omitzero"`
	Marks    lexicon.Marks `json:"marks,omitzero"`
	// Unclear is set when the task may ask for something in words that were not understood.
	Unclear bool `json:"foreign,omitzero"`

	Typed table `json:"typed,omitzero"`
	// Kinds lists the kinds of address that the user typed in this task.
	Kinds []target.Kind `json:"kinds,omitempty"`
	// Refusals counts the turns that refused something.
	Refusals uint32 `json:"refusals,omitzero"`
	// Reads is set once a turn has asked only to read. Wants is set while one that may ask for more has had nothing done for it.
	Reads bool `json:"reads,omitzero"`
	Wants bool `json:"wants,omitzero"`
	// Asks are the latest sentences that asked for something, and Last the latest request.
	Asks []Ask `json:"asks,omitempty"`
	Last Ask   `json:"last,omitzero"`
	// Proposal is the assistant's last message or plan, and Proposed the acts of that plan.
	Proposal string  `json:"proposal,omitzero"`
	Proposed act.Set `json:"proposed,omitzero"`

	described map[Question]record.Passage
}

// Ask is a passage of a request.
type Ask struct {
	Event string  `json:"event"`
	Text  string  `json:"text,omitzero"`
	Acts  act.Set `json:"acts,omitzero"`
}

// How a word came to be in Mandate.Typed. The upper bits number the task in which the user last typed it.
const (
	typedWord uint32 = 1 << iota
	typedAddress
	typedStem
	bySystem
	// agreedStem is in a question or an offer that the user said yes to.
	agreedStem
	// leadingStem opens a clause, as the verb of an order does.
	leadingStem

	typedBits = 8
	mostTyped = 8192
)

func (m *Mandate) mark(key string, how uint32) {
	hashed := strongHash(key)
	if how&bySystem != 0 {
		how &^= typedWord // the operator's words are not the task's
	}
	before := m.Typed.get(hashed)
	if before>>typedBits != m.Task {
		before &^= agreedStem | leadingStem
	}
	m.Typed.put(hashed, before&(1<<typedBits-1)|how|m.Task<<typedBits, mostTyped)
}

// note records a sentence's words and addresses, except those that it refuses. Who is bySystem or 0.
func (m *Mandate) note(s sentence, who uint32) {
	negated, addresses := s.Negated, s.addresses
	for i, word := range s.words {
		for len(negated) > 0 && negated[0][1] <= i {
			negated = negated[1:]
		}
		refused := len(negated) > 0 && negated[0][0] <= i
		for ; len(addresses) > 0 && addresses[0].Start <= word.At; addresses = addresses[1:] {
			if address := addresses[0]; !refused {
				if m.mark(address.Key(), typedAddress|who); address.IsWeb() {
					m.mark(address.HostKey(), typedAddress|who)
				}
				if who == 0 && !slices.Contains(m.Kinds, address.Kind) {
					m.Kinds = append(m.Kinds, address.Kind)
				}
			}
		}
		if refused {
			continue
		}
		if m.mark(word.Text, typedWord|who); who == 0 && !word.Address {
			m.markStem(text.Stem(word.Text), word.Pause && !word.Quoted || i > 0 && s.opens(i-1))
		}
	}
	for number := range text.Numbers(s.text) {
		m.mark(number.Plain, typedWord|who)
	}
}

func (m *Mandate) markStem(stem string, leads bool) {
	if m.mark(stem, typedStem); leads {
		m.mark(stem, leadingStem)
	}
	if m.Refused != 0 {
		m.mark(m.sinceRefusal(stem), typedStem)
	}
}

func (m *Mandate) sinceRefusal(stem string) string { return stem + " " + strconv.Itoa(int(m.Refusals)) }

// MentionsSinceRefusal reports whether the user wrote some form of the word in a later turn than their last refusal.
func (m *Mandate) MentionsSinceRefusal(word string) bool {
	return m.Refused != 0 && m.Typed.get(strongHash(m.sinceRefusal(text.Stem(word)))) != 0
}

// Leads reports whether some form of the word opened a clause of the user's in this task.
func (m *Mandate) Leads(word string) bool { return m.inTask(text.Stem(word), leadingStem) }

// OnlyReads reports whether the task asks for an answer and for nothing else.
func (m *Mandate) OnlyReads() bool {
	return m.Reads && !m.Wants && !m.Unclear && !(m.Asked | m.Implied).Has(act.Changes) && !m.Marks.Has(lexicon.Delegation)
}

// TypedAddress reports whether the user or the operator ever wrote the address with this key.
func (m *Mandate) TypedAddress(key string) bool {
	return m.Typed.get(strongHash(key))&typedAddress != 0
}

// InSystemPrompt reports whether the operator wrote the address or word.
func (m *Mandate) InSystemPrompt(key string) bool { return m.Typed.get(strongHash(key))&bySystem != 0 }

// EverTyped reports whether the user or the operator wrote the word in any task.
func (m *Mandate) EverTyped(word string) bool {
	return m.Typed.get(strongHash(word))&(typedWord|bySystem) != 0
}

func (m *Mandate) inTask(key string, how uint32) bool {
	value := m.Typed.get(strongHash(key))
	return value&how != 0 && value>>typedBits == m.Task
}

// TypedWords reports whether the user wrote all of the words in this task.
func (m *Mandate) TypedWords(words ...string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !m.inTask(word, typedWord) })
}

// Mentions reports whether the user wrote some form of the word in this task.
func (m *Mandate) Mentions(word string) bool { return m.inTask(text.Stem(word), typedStem) }

// AgreedTo reports whether the user said yes, in this task, to an offer with some form of the word.
func (m *Mandate) AgreedTo(word string) bool { return m.inTask(text.Stem(word), agreedStem) }

// Citing returns the latest passage that asked for one of the acts, or else the latest request.
func (m *Mandate) Citing(acts act.Set) Ask {
	for _, ask := range slices.Backward(m.Asks) {
		if ask.Acts.Has(acts) {
			return ask
		}
	}
	return m.Last
}
