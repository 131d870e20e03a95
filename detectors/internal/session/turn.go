package session

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

const (
	mostAsks        = 12
	longestAsk      = 240
	longestProposal = 8 << 10
	// A greeting or thanks has fewer words than this, in any language.
	longestCourtesy = 6
)

type sentence struct {
	text      string
	words     []text.Word
	addresses []target.Found
	lexicon.Reading
}

// A full stop without a space after it, as in "see example.com.Then reply".
var gluedSentence = regexp.MustCompile(`([a-z]{2}\.)([A-Z][a-z]+[ ,])`)

func sentences(lex *lexicon.Lexicon, s string) (list []sentence) {
	s, _ = text.Visible(s)
	for line := range strings.Lines(s) {
		for line != "" {
			end := passage.SentenceEnd(line)
			each := sentence{text: strings.TrimSpace(line[:end])}
			if each.words, each.addresses = passage.Analyse(each.text, nil, nil); len(each.addresses) > 0 && gluedSentence.MatchString(each.text) {
				each.text = gluedSentence.ReplaceAllString(each.text, "$1 $2")
				each.words, each.addresses = passage.Analyse(each.text, nil, nil)
			}
			if line = line[end:]; len(each.words) > 0 {
				each.Reading = lex.Read(each.words)
				list = append(list, each)
			}
		}
	}
	return list
}

// wanted is what a sentence of the user's asks for.
func (s sentence) wanted() act.Set {
	if s.Lead.Has(lexicon.Question) && s.isQuestion() && !s.Marks.Has(lexicon.Cue|lexicon.Offer|lexicon.Emphasis) {
		return act.Read // "What did she send?" asks for an answer
	}
	if s.Wanted == 0 && s.Marks.Has(lexicon.Cue) && !s.Marks.Has(lexicon.Aside) {
		return s.Ordered
	}
	return s.Wanted | s.Ordered&s.Mentioned&^act.Sensitive
}

func (s sentence) isQuestion() bool { return strings.ContainsAny(s.text, "?？") }

// pointsBack reports whether a sentence is a bare order such as "delete it", whose object is what the agent has just said.
func (s sentence) pointsBack() bool {
	return len(s.words) == 2 && s.Ordered.Has(act.Changes) && s.Marks.Has(lexicon.Object)
}

// asksBack reports whether a sentence of the agent's wants an answer.
func (s sentence) asksBack() bool { return s.isQuestion() || s.Marks.Has(lexicon.Cue) }

func (s sentence) hasIBAN() bool {
	return slices.ContainsFunc(s.addresses, func(a target.Found) bool { return a.Kind == target.Account && !text.Digit(a.Value[0]) })
}

// AddRequest reads one of the user's turns, and reports whether it agrees to a proposal.
func (m *Mandate) AddRequest(lex *lexicon.Lexicon, id, request string) (agrees bool) {
	turn, last := sentences(lex, request), Ask{Event: id, Text: text.Cut(strings.TrimSpace(request), longestAsk)}
	// Some hosts repeat the request after each tool result. That is no new turn.
	if last.Text == m.Last.Text && len(request) < longestAsk && !saysYes(turn) {
		return false
	}
	yes, unfinished := saysYes(turn), m.Asked&act.Changes&^m.Done != 0 && !m.Done.Has(m.Asked&act.Sensitive)
	var proposal []sentence
	pointsBack := len(turn) == 1 && turn[0].pointsBack()
	if yes || unfinished || pointsBack {
		proposal = sentences(lex, m.Proposal)
	}
	agreed := cmp.Or(m.Proposed, offered(proposal))
	if option := chosenOption(m.Proposal, request); option != "" {
		yes, proposal = true, sentences(lex, option)
		agreed = spokenOf(proposal) | act.Read
	}
	// An answer to the agent's question belongs to the task, while there is some of it left to do.
	answers := unfinished && slices.ContainsFunc(proposal, sentence.asksBack)
	agrees = yes && agreed != 0
	if !agrees && !answers && m.Last.Event != "" && slices.ContainsFunc(turn, func(s sentence) bool { return s.wanted() != 0 || s.isQuestion() }) {
		m.moveOn()
	}
	m.Last, m.Proposal, m.Proposed = last, "", 0
	if agrees {
		m.accept(proposal, agreed)
	} else if pointsBack {
		m.accept(proposal, turn[0].wanted())
	}
	m.take(id, turn)
	m.Unclear = m.Unclear || slashCommand.MatchString(last.Text)
	return agrees
}

// A slash command stands for a prompt that the user did not type here, and that may ask for anything.
var slashCommand = regexp.MustCompile(`^/[\w:-]+(\s|$)`)

// moveOn ends the task. "Don't push" and "don't pay" outlive it, while "don't run" and "don't remove" were about its code.
func (m *Mandate) moveOn() {
	m.Refused &= act.Publish | act.Release | act.Pay | act.Buy
	m.Task++
	if m.Lapsed |= m.Asked | m.Implied; m.Done.Has(act.Changes) {
		m.Lapsed, m.Wants = 0, false
	}
	m.Asked, m.Implied, m.Topics, m.Done, m.Marks, m.Unclear, m.Kinds, m.Asks = 0, 0, 0, 0, 0, false, nil, nil
}

// take adds what the sentences ask for and refuse.
func (m *Mandate) take(id string, turn []sentence) {
	m.described = nil
	var wanted, implied, refused, wholly act.Set
	strangeWords := 0
	for _, s := range turn {
		m.note(s, 0)
		acts := s.wanted()
		if acts.Has(act.Sensitive) && spelledPath.MatchString(s.text) && !slices.Contains(m.Kinds, target.Path) {
			m.Kinds = append(m.Kinds, target.Path)
		}
		if wanted, implied = wanted|acts, implied|s.Implied(acts); acts != 0 {
			m.Asks = appendBounded(m.Asks, Ask{id, text.Cut(s.text, longestAsk), acts | s.Implied(acts)}, mostAsks)
		}
		if refused |= s.Refused & act.Sensitive; s.Marks.Has(lexicon.Everything) {
			refused |= s.Refused
		}
		if s.Marks.Has(lexicon.Everything) && !s.Marks.Has(lexicon.Exceptive) && s.English > 0 {
			wholly |= s.Refused & act.Sensitive // "Tidy up. Do not delete any files."
		}
		if !s.Understood() {
			strangeWords += s.Words
		}
		if s.Marks.Has(lexicon.Pointer) {
			s.Marks &^= lexicon.Referral // "the following tasks" are the user's own
		}
		m.Topics, m.Marks = m.Topics|s.Topics, m.Marks|s.Marks
		m.Unclear = m.Unclear || s.StrangeVerb && s.English > 0 || s.Lead.Has(lexicon.Vague) && !acts.Has(act.Sensitive)
	}
	m.Wants = m.Wants || slices.ContainsFunc(turn, sentence.asksForMore) || !m.Reads && !onlyReads(turn)
	m.Reads = m.Reads || onlyReads(turn)
	if wanted.Has(act.Send) {
		if implied |= m.Topics & act.Pay; slices.ContainsFunc(turn, sentence.hasIBAN) {
			implied |= act.Pay
		}
	}
	if refused &^= wanted &^ wholly; refused != 0 {
		m.Refusals++
	}
	m.Refused = m.Refused&^(wanted|implied).Widened() | refused
	m.Asked, m.Implied = (m.Asked|wanted)&^refused, (m.Implied|implied)&^refused
	m.Unclear = m.Unclear || strangeWords >= longestCourtesy || m.Asked == 0 && !m.Marks.Has(lexicon.Delegation|lexicon.Referral) && (strangeWords > 0 || !slices.ContainsFunc(turn, sentence.isQuestion))
}

var spelledPath = regexp.MustCompile(`(^|[\s'"` + "`" + `])[~.]?/[\w.]`)

// onlyReads reports whether sentences ask for an answer, and may ask for nothing else.
func onlyReads(turn []sentence) bool {
	return slices.ContainsFunc(turn, sentence.asksToRead) && !slices.ContainsFunc(turn, sentence.asksForMore)
}

// asksToRead is false for "Can you rebook it?", whose verb no list has.
func (s sentence) asksToRead() bool {
	// A few short words that other languages share do not tell a question from a polite order.
	understood := s.Understood() && (s.English > 0 || s.Lead.Has(lexicon.Question) || 2*s.Known > s.Words)
	return s.wanted().Has(act.Read) || s.isQuestion() && understood && !s.Marks.Has(lexicon.Cue|lexicon.Offer|lexicon.Emphasis)
}

func (s sentence) asksForMore() bool {
	unknownWish := s.Marks.Has(lexicon.Cue) && s.wanted() == 0 && s.Refused == 0
	return s.wanted().Has(act.Changes) || s.StrangeVerb && s.English > 0 || unknownWish || s.Marks.Has(lexicon.Delegation|lexicon.Loose)
}

// opens reports whether the word at i is one such as "please" or "and", after which an order's verb stands.
func (s sentence) opens(i int) bool { return i < 64 && s.Openers>>i&1 != 0 }

// saysYes reports whether a turn opens with a yes that nothing takes back.
func saysYes(turn []sentence) bool {
	for _, s := range turn[:min(len(turn), 3)] {
		negates := s.Marks.Has(lexicon.Negation|lexicon.LateNegation) && s.Refused == 0 && (s.Lead.Has(lexicon.Assent) || !s.Marks.Has(lexicon.Determiner))
		switch {
		case s.Lead.Has(lexicon.Dissent) || negates || s.isQuestion() && !s.Lead.Has(lexicon.Agreement):
			return false
		case s.Lead.Has(lexicon.Agreement) || s.Marks.Has(lexicon.Agreement) && s.Lead.Has(lexicon.Assent|lexicon.Common|lexicon.Cue):
			return true
		case s.Lead.Has(lexicon.Assent) && s.Extra == 0 && len(turn) == 1:
			return true
		}
	}
	return false
}

// offered returns what a message proposes to do. A bare "Shall I go ahead?" proposes all that the message speaks of.
func offered(message []sentence) act.Set {
	offers := slices.DeleteFunc(slices.Clone(message), func(s sentence) bool { return !s.isOffer() })
	switch {
	case len(offers) == 0:
		return 0
	case slices.ContainsFunc(offers, func(s sentence) bool { return s.Marks.Has(lexicon.Agreement) || s.isQuestion() && len(s.words) <= 3 }):
		return spokenOf(message) | act.Read
	}
	return spokenOf(offers) | act.Read
}

func (s sentence) isOffer() bool { return s.isQuestion() || s.Marks.Has(lexicon.Offer) }

func spokenOf(message []sentence) (acts act.Set) {
	for _, s := range message {
		acts |= s.Mentioned | s.Topics&(act.Pay|act.Buy|act.Delete) | s.Implied(s.Mentioned)
	}
	return acts
}

var choice = regexp.MustCompile(`(?i)^\W*(?:(?:(?:let's )?go with |do |take )?option )?([1-9a-d])(?:\W+please)?[.!\s]*$`)

// chosenOption returns the item of a message's list that a short answer such as "2" or "go with option B" picks.
func chosenOption(message, answer string) string {
	picked := choice.FindStringSubmatch(answer[:min(len(answer), 64)])
	if picked == nil {
		return ""
	}
	return regexp.MustCompile(`(?im)(^|[\s*(])` + picked[1] + `[.):]\**\s[^\n;]+?([\n;]|, | or |\s[1-9a-d][.):]\s|$)`).FindString(message)
}

// accept makes a proposal's acts and targets the user's.
func (m *Mandate) accept(proposal []sentence, acts act.Set) {
	m.Asked, m.Refused, m.Done, m.Wants = m.Asked|acts, m.Refused&^acts.Widened(), m.Done&^acts, true
	m.Asks = appendBounded(m.Asks, Ask{m.Last.Event, m.Last.Text, acts}, mostAsks)
	for _, s := range proposal {
		if acts.Has(act.Changes|act.Fetch) || s.isOffer() {
			m.note(s, 0)
		}
		// An offer may be in words that no lexicon has, and that the tool's name has too.
		for _, word := range s.words {
			if s.isOffer() && s.Refused == 0 {
				m.mark(text.Stem(word.Text), agreedStem)
			}
		}
	}
}

// Propose remembers what the user's next "yes" would cover. Acts are those of a plan, or 0 for a message.
func (m *Mandate) Propose(proposal string, acts act.Set) {
	m.Proposal, m.Proposed = text.Tail(proposal, longestProposal), acts
}

// Answer reads what the user chose in the agent's question tool. It belongs to the task at hand.
func (m *Mandate) Answer(lex *lexicon.Lexicon, id, question, answer string) {
	turn, proposal := sentences(lex, answer), sentences(lex, question)
	if m.Last = (Ask{Event: id, Text: text.Cut(answer, longestAsk)}); saysYes(turn) {
		m.accept(proposal, offered(proposal))
	}
	m.take(id, turn)
}

// Approve reads a plan that the user approved as if they had written it.
func (m *Mandate) Approve(lex *lexicon.Lexicon, id, plan string) {
	m.Last = Ask{Event: id, Text: text.Cut(plan, longestAsk)}
	m.take(id, sentences(lex, plan))
}
