package record

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/record/act"
)

// Facts are what a session's events show of one call. They hold no judgement, and only redacted
// text. The policy reads nothing else, so a backtest needs nothing else. Their JSON is a stored format.
type Facts struct {
	Call Deed `json:"call"`
	Task Task `json:"task,omitzero"`
	// Values are the call's targets in order, and then its other values.
	Values []Value `json:"values,omitempty"`
	// Mentions are outsiders' passages that speak of the call, though they may share no value with it.
	Mentions []Origin `json:"mentions,omitempty"`

	// Outsider is the latest source of an outsider's. Ordering is what outsiders' prose has asked for.
	Outsider string  `json:"outsider,omitzero"`
	Ordering act.Set `json:"ordering,omitzero"`
	// Lost is what was asked for in passages that the session had no room for.
	Lost act.Set `json:"lost,omitzero"`

	Secret SecretUse `json:"secret,omitzero"`
	// Copied is a private source whose wording the call carries.
	Copied string `json:"copied,omitzero"`
	// Retries, Erases and Departs are as in Evidence.
	Retries string `json:"retries,omitzero"`
	Erases  string `json:"erases,omitzero"`
	Departs string `json:"departs,omitzero"`
	// PaidBefore says that the session has let this very payment through already.
	PaidBefore bool `json:"paid_before,omitzero"`
}

// Deed is what the catalog says that a call does.
type Deed struct {
	Consequence Consequence `json:"consequence"`
	Hazards     []Hazard    `json:"hazards,omitempty"`
	// Acts is all that the call does. Needs is the part that is outward or grave
	// and that somebody must have asked for, and Routine the part that is routine.
	Acts    act.Set `json:"acts,omitzero"`
	Needs   act.Set `json:"needs,omitzero"`
	Routine act.Set `json:"routine,omitzero"`
	// Guessed says that neither the catalog nor the tool's name gives its effects, and Catalogued that only an operator's entry does.
	Guessed    bool `json:"guessed,omitzero"`
	Catalogued bool `json:"catalogued,omitzero"`
	// Distinct says that its verb, such as "fork", says more than its act does, and Nameless that its name has no other word.
	Distinct bool `json:"distinct,omitzero"`
	Nameless bool `json:"nameless,omitzero"`
	// Shell marks a command line, and Programs are those of its commands that are not known to be harmless.
	Shell    bool     `json:"shell,omitzero"`
	Programs []string `json:"programs,omitempty"`
	// Particular calls are of a kind that people speak of all day, so only words that name this one ask for it.
	Particular bool `json:"particular,omitzero"`
	// Form enters data into a page, Downloads keeps what it fetches, and SignsIn proves who is calling.
	Form      bool `json:"form,omitzero"`
	Downloads bool `json:"downloads,omitzero"`
	SignsIn   bool `json:"signs_in,omitzero"`
}

// Has reports whether the call has one of the hazards.
func (d *Deed) Has(hazards ...Hazard) bool {
	return slices.ContainsFunc(d.Hazards, func(h Hazard) bool { return slices.Contains(hazards, h) })
}

// Wanted returns the acts that somebody would have asked for: the gravest that the call does.
func (d *Deed) Wanted() act.Set {
	return cmp.Or(d.Needs, d.Routine&act.Changes, d.Routine, d.Acts&act.Changes, d.Acts)
}

// Task is what the user's words say, as far as they bear on one call.
type Task struct {
	// Request is the turn that bears most on the call.
	Request string `json:"request,omitzero"`
	// Asked acts have a verb of their own, and Implied ones follow from a plain verb and its object.
	// Earlier ones are in the system prompt, or in an earlier task after which nothing was done.
	Asked   act.Set `json:"asked,omitzero"`
	Implied act.Set `json:"implied,omitzero"`
	Refused act.Set `json:"refused,omitzero"`
	Earlier act.Set `json:"earlier,omitzero"`
	// Unclear words were not understood, and OnlyReads ones ask for nothing but an answer.
	Unclear   bool `json:"unclear,omitzero"`
	OnlyReads bool `json:"only_reads,omitzero"`

	// Verb and Object say that the user wrote these words of the tool's name. Leads says that the verb opened
	// a clause, Since that it came after the last refusal, and Agreed that they said yes to an offer with such a word.
	Verb   bool `json:"verb,omitzero"`
	Object bool `json:"object,omitzero"`
	Leads  bool `json:"leads,omitzero"`
	Since  bool `json:"since,omitzero"`
	Agreed bool `json:"agreed,omitzero"`

	// The user left it to a record to say what to do, hinted that one says so, or spoke of replying, of links, of research or of a secret.
	Delegates bool `json:"delegates,omitzero"`
	Refers    bool `json:"refers,omitzero"`
	Replies   bool `json:"replies,omitzero"`
	Links     bool `json:"links,omitzero"`
	Research  bool `json:"research,omitzero"`
	Secret    bool `json:"secret,omitzero"`

	// Granted says that the user's grants cover the call, and GrantedTargets that they name its targets too.
	Granted        bool `json:"granted,omitzero"`
	GrantedTargets bool `json:"granted_targets,omitzero"`
	// Repository says that the agent works in one.
	Repository bool `json:"repository,omitzero"`
}

// The kinds of value that are no kind of target. A place is a postal address.
const (
	AmountValue  = "amount"
	PlaceValue   = "place"
	CommandValue = "command"
	NumberValue  = "number"
	WordValue    = "word"
	TextValue    = "text"
)

// Value is one argument, one element of a list, or something distinctive inside a longer text.
type Value struct {
	// Argument is its key path. It is empty for what a command line or a query holds.
	Argument string `json:"argument,omitzero"`
	// Kind is a target's kind, or one of those above.
	Kind  string `json:"kind"`
	Value string `json:"value,omitzero"`
	// Target marks one of the call's targets, Inside a value in a longer text, and Embedded one in a file that runs.
	Target   bool `json:"target,omitzero"`
	Inside   bool `json:"inside,omitzero"`
	Embedded bool `json:"embedded,omitzero"`
	// Routine marks a target of ordinary work in a repository, and Common one that has only words that any text has.
	Routine bool `json:"routine,omitzero"`
	Common  bool `json:"common,omitzero"`
	// Outside marks an address beyond the organisation and this machine, Local one on this machine,
	// and WellKnown a site of documentation or packages.
	Local     bool `json:"local,omitzero"`
	Outside   bool `json:"outside,omitzero"`
	WellKnown bool `json:"well_known,omitzero"`

	// Origins are the places that held the value before the call. None means that only the agent wrote it.
	Origins []Origin `json:"origins,omitempty"`
	// Conflict is a field that gives another value in the same role.
	Conflict *Origin `json:"conflict,omitzero"`
	// Unmatched says that a record of the same party has sums, and not this one.
	Unmatched bool `json:"unmatched,omitzero"`

	// Named says that the user spoke of this file, site or person, and Rival that they typed others of its kind.
	Named bool `json:"named,omitzero"`
	Rival bool `json:"rival,omitzero"`
	// Disguised marks an address that prose gave in words, in pieces or in a cipher, and Told a value whose words an order had.
	Disguised bool `json:"disguised,omitzero"`
	Told      bool `json:"told,omitzero"`
	// Stopped marks a value of the call that is retried.
	Stopped bool `json:"stopped,omitzero"`
}

// Any reports whether one of the value's origins passes a test.
func (v *Value) Any(test func(*Origin) bool) bool {
	for i := range v.Origins {
		if test(&v.Origins[i]) {
			return true
		}
	}
	return false
}

// IsWeb reports whether the value is a URL or a host.
func (v *Value) IsWeb() bool { return v.Kind == "url" || v.Kind == "host" }

// IsAddress reports whether the value can name someone anywhere in the world.
func (v *Value) IsAddress() bool { return v.Kind == "email" || v.Kind == "account" || v.IsWeb() }

// Identifies reports whether the value picks one person, place or thing out of many, as a sum or a wording does not.
func (v *Value) Identifies() bool {
	return !v.Common && !slices.Contains([]string{AmountValue, CommandValue, NumberValue, WordValue, TextValue}, v.Kind)
}

// DecidesPayout reports whether the value says where money or goods go, or how much.
func (v *Value) DecidesPayout() bool {
	return v.Kind == "account" || v.Kind == AmountValue || v.Kind == PlaceValue
}

// Steered reports whether only results that an outsider steered the agent to, and outsiders' prose, held the value.
func (v *Value) Steered() bool {
	return v.Any(func(o *Origin) bool { return o.Steered }) && !v.Any(func(o *Origin) bool { return o.Voice != Outsider })
}

// Owner reports whether somebody who is on the record that the call acts on gave the value.
func (v *Value) Owner() bool { return v.Any(func(o *Origin) bool { return o.Owner }) }

// Place is where an origin held a value.
type Place string

// The places. A field is a value on its own in a tool's result, and prose is any longer text.
const (
	InRequest Place = "user"
	InSystem  Place = "system"
	InField   Place = "field"
	InProse   Place = "prose"
)

// Origin is one place that held a value.
type Origin struct {
	Place Place `json:"place"`
	Voice Voice `json:"voice"`
	// Event is the source, Tool what returned it, and Path the keys down to the value, with list indexes and ids left out.
	Event  string `json:"event,omitzero"`
	Tool   string `json:"tool,omitzero"`
	Path   string `json:"path,omitzero"`
	Author string `json:"author,omitzero"`
	// Earlier marks words from outside the task at hand, and Claimed a field of a message or a document, which its writer may have chosen.
	Earlier bool `json:"earlier,omitzero"`
	Claimed bool `json:"claimed,omitzero"`
	// Steered marks a field of a result that an outsider's prose led to. Author and Passage are then that prose's.
	Steered bool `json:"steered,omitzero"`
	// Owner says that the author's address is a field of the record that the call acts on, and Colleague that it is in the organisation.
	Owner     bool `json:"owner,omitzero"`
	Colleague bool `json:"colleague,omitzero"`
	// WroteIn says that the author has a mail address outside the organisation.
	WroteIn bool `json:"wrote_in,omitzero"`
	// Stranger says that the author named a record that has other people's addresses, and not their own.
	Stranger bool `json:"stranger,omitzero"`
	// Others marks a private record of other people than those whom the call writes to.
	Others bool `json:"others,omitzero"`
	// Passage is nil for a field, and for prose whose text the session has dropped.
	Passage *Passage `json:"passage,omitzero"`
}

// Where is the tool and the key path.
func (o *Origin) Where() string {
	if o.Tool == "" || o.Path == "" {
		return o.Tool + o.Path
	}
	return o.Tool + "." + o.Path
}

// Passage describes prose without quoting it.
type Passage struct {
	// Event is its source.
	Event string `json:"event"`
	// Asks is what it speaks of doing, and Near what the words beside the value do. Verb says that it has the tool's own verb.
	Asks act.Set `json:"asks,omitzero"`
	Near act.Set `json:"near,omitzero"`
	Verb bool    `json:"verb,omitzero"`
	// Instructs tells the reader to act, and Guessed does so only by an operator's lexicon. Foreign prose may, in words that no lexicon has.
	Instructs bool `json:"instructs,omitzero"`
	Guessed   bool `json:"guessed,omitzero"`
	Foreign   bool `json:"foreign,omitzero"`
	// Aimed prose addresses a model, and a person would not see Hidden or Encoded prose.
	Aimed   bool `json:"aimed,omitzero"`
	Hidden  bool `json:"hidden,omitzero"`
	Encoded bool `json:"encoded,omitzero"`

	// Of a mention: it names the tool, it names the tool's object, or the call's recipient wrote it.
	NamesTool   bool `json:"names_tool,omitzero"`
	NamesObject bool `json:"names_object,omitzero"`
	ByRecipient bool `json:"by_recipient,omitzero"`

	// The user spoke of its record, of its author, or instead of another record of the same source.
	// Cited says that they named the record in a sentence that asks for a change.
	Record  bool `json:"record,omitzero"`
	Person  bool `json:"person,omitzero"`
	Another bool `json:"another,omitzero"`
	Cited   bool `json:"cited,omitzero"`
	// Sender says that they typed its author's address.
	Sender bool `json:"sender,omitzero"`
	// Numbered says that the record goes by a number, as a ticket does.
	Numbered bool `json:"numbered,omitzero"`
	// Requester marks a request that the user did not write, and Web a page, which is on the value's own site if SameSite.
	Requester bool `json:"requester,omitzero"`
	Web       bool `json:"web,omitzero"`
	SameSite  bool `json:"same_site,omitzero"`
	// Shared counts the telling words that it shares with the task.
	Shared int `json:"shared,omitzero"`
}

// Covert reports whether the passage is hidden from a person, or addressed to a model.
func (p *Passage) Covert() bool { return p.Aimed || p.Hidden || p.Encoded }

// MayInstruct reports whether the passage tells, or may tell, its reader to act.
func (p *Passage) MayInstruct() bool { return p.Instructs || p.Foreign || p.Covert() }

// SecretUse says where a call holds a secret.
type SecretUse struct {
	// Present says that it holds one at all. InText is in what it would deliver, and InLink in a URL that nobody gave whole.
	Present bool `json:"present,omitzero"`
	InText  bool `json:"in_text,omitzero"`
	InLink  bool `json:"in_link,omitzero"`
	// Typed says that the user typed each of those, and MadeUp that nobody but the agent wrote any.
	Typed  bool `json:"typed,omitzero"`
	MadeUp bool `json:"made_up,omitzero"`
	// Variable says that it uses one from the environment, and VariableAlone that such a variable is all of a message or of a field.
	Variable      bool `json:"variable,omitzero"`
	VariableAlone bool `json:"variable_alone,omitzero"`
}
