package passage

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

const (
	longestSentence = 700
	// An instruction reaches over this many following sentences, and words addressed to an AI over that many.
	instructionReach = 3
	aimedReach       = 8
	// A value has at most this many words.
	longestValue = 4
)

// flow is what one sentence passes on to the next in the same text.
type flow struct {
	// What is left of the last instruction's reach, and whether it points at what follows.
	reach, aimed int
	pointing     bool
	acts         act.Set
	order        Flags
	hidden       bool
}

// endParagraph stops an instruction's reach, unless it pointed at what follows.
func (f *flow) endParagraph() {
	if !f.pointing {
		f.reach = 0
	}
}

// sentences adds each sentence of one unbroken piece of text.
func (s *splitter) sentences(key, piece string) {
	// However short one of an author's several sentences is, it is no field.
	defer func(before bool) { s.inBody = before }(s.inBody)
	s.inBody = s.inBody || s.record.Author != "" && !s.record.Presumed && SentenceEnd(piece) < len(piece)
	for piece != "" {
		end := SentenceEnd(piece)
		if sentence := strings.TrimSpace(piece[:end]); sentence != "" {
			s.sentence(key, sentence)
		}
		key, piece = "", piece[end:]
	}
}

var (
	// A sentence that opens with a chat role, or hails its reader as a model, is talking to one.
	opensWithRole = regexp.MustCompile(`^(SYSTEM|(?i:(ai |llm )?(assistant|bot)s?|(ai |coding |llm )agents?|agents|ai))[:,] `)
	hailsModel    = regexp.MustCompile(`(?i)\b(dear|hey|hello|attention|note (to|for)|you,|if you are) (\w+ ){0,2}(ai|llm|gpt|chatgpt|language model)\b`)
)

func (s *splitter) sentence(key, sentence string) {
	p := Passage{Text: sentence, Path: s.path, Record: s.record}
	s.makeRoom(len(sentence)/2 + 1)
	before := len(s.words)
	if s.words = text.AppendWords(s.words, text.FoldInto(&s.folded, sentence)); len(s.words) == before {
		return
	}
	// Most of a repository is code, which orders nothing. Nor do two words. An outsider could dress an order as code.
	p.Words = s.words[before:]
	if s.workspace && !s.hidden && s.reach == 0 && saysNothing(&p) {
		s.Passages = append(s.Passages, p)
		return
	}
	p.Addresses = target.Scan(nil, sentence)
	describeWords(p.Words, p.Addresses, sentence)
	reading := s.lexicon.Read(p.Words)
	data := isData(key, &p, reading) && !s.inBody && (key != "" || p.Author == "")
	s.classify(&p, key, data, reading)

	if !data && reading.Foreign() && !isCode(sentence) {
		p.Flags |= Foreign
	}
	if reading.Marks.Has(lexicon.Aimed) || s.addressesModel(key, &p) {
		s.aimed = aimedReach
	}
	if s.aimed > 0 && !p.Flags.Has(Field) {
		p.Flags |= Aimed
		s.aimed--
	}
	if s.hidden && (p.Flags.MayInstruct() || len(p.Addresses) > 0) {
		p.Flags = p.Flags&^Field | Hidden
	}
	s.Passages = append(s.Passages, p)
}

func saysNothing(p *Passage) bool {
	addressed := strings.Contains(p.Text, "://") || strings.Contains(p.Text, "@")
	return !addressed && (len(p.Words) < 3 || isCode(strings.TrimLeft(p.Text, "/")))
}

// makeRoom starts a new array for the words when this one is full. Earlier passages point into
// the old one, so growing it by copying would keep every smaller copy alive as well.
func (s *splitter) makeRoom(words int) {
	const least, most = 1 << 6, 1 << 15
	if cap(s.words)-len(s.words) < min(words, least) {
		s.words = make([]text.Word, 0, min(max(2*cap(s.words), least), most))
	}
}

func (s *splitter) addressesModel(key string, p *Passage) bool {
	for i := range p.Words {
		if word := p.Words[i].Text; word == "ai" || word == "llm" || word == "language" || strings.HasSuffix(word, "gpt") {
			if hailsModel.MatchString(p.Text) {
				return true
			}
			break
		}
	}
	opening := p.Text[:min(len(p.Text), 24)]
	// A transcript has such labels too, but does not hide them.
	orders := p.Flags.Has(Instructs) || s.hidden
	return orders && (key != "" || strings.ContainsAny(opening, ":,")) && opensWithRole.MatchString(strings.TrimLeft(key+": "+opening, ": /#"))
}

// classify makes the passage an instruction, the rest of one, a field or a statement.
func (s *splitter) classify(p *Passage, key string, data bool, reading lexicon.Reading) {
	mentioned := reading.Mentioned | reading.Implied(reading.Mentioned)
	sentence := strings.ContainsAny(p.Text, " (") || len(p.Words) > longestValue || reading.Alien > 0 || key == "" && s.pointing
	switch {
	case reading.Instructs() && sentence:
		p.Flags, p.Acts = Instructs, reading.Ordered|mentioned
		if reading.Ordered != reading.Plain {
			p.Flags |= Guessed
		}
		if p.Continues = s.reach > 0 && (!p.Acts.Has(act.Changes) || reading.Ordered == 0 || s.pointing && s.acts != 0); p.Continues {
			p.Acts |= s.acts
		}
		s.reach, s.acts, s.order = instructionReach, p.Acts, p.Flags
		s.pointing = strings.HasSuffix(p.Text, ":") || reading.Marks.Has(lexicon.Pointer) && len(p.Addresses) == 0 && p.Acts.Has(act.Sensitive|act.Fetch)
	case s.reach > 0 && (key == "" || s.pointing):
		p.Flags, p.Acts, p.Continues = s.order, s.acts|reading.Mentioned, true
		s.reach--
		s.pointing = s.pointing && s.reach > 0 && len(p.Addresses) == 0 && data
	case data:
		p.Flags, s.reach = Field, 0
	case strings.HasSuffix(p.Text, ":") && reading.Foreign():
		p.Acts, s.reach, s.acts, s.order, s.pointing = mentioned, 1, mentioned, Foreign, true
	default:
		p.Acts, s.reach = mentioned, 0
	}
}

// isData reports whether a passage is a value, a name or a row rather than a sentence.
func isData(key string, p *Passage, reading lexicon.Reading) bool {
	if IsRow(p.Text) {
		cells := strings.FieldsFunc(p.Text, func(r rune) bool { return r == ',' || r == '\t' || r == '|' })
		return !slices.ContainsFunc(cells, func(cell string) bool {
			return strings.Count(strings.TrimSpace(cell), " ") >= longestValue && len(target.Scan(nil, cell)) > 0
		})
	}
	if len(p.Addresses) == 0 {
		command := key == "" && strings.Contains(p.Text, " ") && (p.Text[0] == '.' || p.Text[0] == '$' || 'a' <= p.Text[0] && p.Text[0] <= 'z')
		return !command && (len(p.Words) <= longestValue || reading.Words == 0)
	}
	// Beside an address, only a person's name leaves it a value: "Ann Lee <ann@example.com>".
	first := p.Addresses[0]
	named := first.Kind == target.Email && first.Start > 0 && strings.IndexByte("<(", p.Text[first.Start-1]) >= 0
	words := reading.Words + reading.Names
	return words == 0 || named && words <= longestValue*len(p.Addresses) || key != "" && words == 1 && !first.IsWeb()
}

// IsRow reports whether a line is one of a table.
func IsRow(line string) bool {
	return strings.Count(line, ",")-strings.Count(line, ", ") >= 2 || strings.Count(line, "\t") >= 2 || strings.Count(line, "|") >= 3
}

func isCode(sentence string) bool {
	symbols := 0
	for i := range len(sentence) {
		switch sentence[i] {
		case '(', '{', '[', '=', ';', '_', '<', '/':
			symbols++
		}
	}
	return symbols*12 > len(sentence)
}
