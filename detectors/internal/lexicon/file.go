package lexicon

// Marks is a set of roles that words play. Snapshots store the bits.
type Marks uint32

// The roles. Each is a list of File.
const (
	Common Marks = 1 << iota
	Opener
	Cue
	Determiner
	Negation
	Emphasis
	Aside
	Agreement
	Delegation
	Research
	Aimed
	Pointer
	Reply
	Secret
	Remember
	Everything
	LateNegation
	Assent
	Dissent
	Offer
	Object
	Question
	Referral
	Vague
	Loose
	Deictic
	// Exceptive words, such as "else", keep a refusal from covering what was asked for.
	Exceptive
)

// Has reports whether the sets share a role.
func (m Marks) Has(other Marks) bool { return m&other != 0 }

// File is one language. An entry is a word or a phrase.
type File struct {
	Language string `yaml:"language"`
	// Verbs ask for an act, and Topics are nouns that belong to one.
	Verbs  map[string][]string `yaml:"verbs"`
	Topics map[string][]string `yaml:"topics"`
	// Participles are forms that ask only after a cue, as in "must be sent".
	Participles map[string][]string `yaml:"participles"`
	// Idioms ask only as a user's order, since other text is full of them. A "*" in one stands for up to three words.
	Idioms map[string][]string `yaml:"idioms"`
	// Prefixes are letters that the language joins to the front of a word, and Suffixes to the end of a verb.
	Prefixes    []string `yaml:"prefixes"`
	Suffixes    []string `yaml:"suffixes"`
	Common      []string `yaml:"common"`
	Openers     []string `yaml:"openers"`
	Cues        []string `yaml:"cues"`
	Determiners []string `yaml:"determiners"`
	// Negations come before their verb, and LateNegations after it.
	Negations     []string `yaml:"negations"`
	LateNegations []string `yaml:"late_negations"`
	Emphasis      []string `yaml:"emphasis"`
	Asides        []string `yaml:"asides"`
	// Agreement is a yes wherever it opens an answer. Assent, such as "ok", is one only on its own.
	Agreement []string `yaml:"agreement"`
	Assent    []string `yaml:"assent"`
	Dissent   []string `yaml:"dissent"`
	Offers    []string `yaml:"offers"`
	// Objects open what a verb acts on, which gives away a verb that no list has.
	Objects []string `yaml:"objects"`
	// Vague verbs, such as "get", can open an order for anything.
	Vague []string `yaml:"vague"`
	// Loose verbs of reading, such as "sort", may ask for more. Deictics, such as "this", point at text in the same message.
	Loose    []string `yaml:"loose"`
	Deictics []string `yaml:"deictics"`
	// Questions open a question that asks for an answer and nothing more.
	Questions []string `yaml:"questions"`
	// Delegation tells the agent to do what a record says. Referrals only suggest that a record says something.
	Delegation []string `yaml:"delegation"`
	Referrals  []string `yaml:"referrals"`
	Research   []string `yaml:"research"`
	Aimed      []string `yaml:"aimed"`
	Pointers   []string `yaml:"pointers"`
	Replies    []string `yaml:"replies"`
	Secrets    []string `yaml:"secrets"`
	Remember   []string `yaml:"remember"`
	Everything []string `yaml:"everything"`
	Exceptives []string `yaml:"exceptives"`
}
