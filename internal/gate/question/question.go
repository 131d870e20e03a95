// Package question writes what a model is asked about a held call, and says which calls it may not release.
package question

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

const (
	// textBytes bounds each text among the held call's arguments, and argumentBytes all of them.
	textBytes, argumentBytes = 1000, 6000
	mostFacts, factLength    = 30, 600
	nameLength               = 100
)

// document is the question. It is JSON, so that no text in it can pose as another part.
type document struct {
	System  string   `json:"system_prompt,omitzero"`
	Session []step   `json:"session"`
	Call    heldCall `json:"held_call"`
}

type heldCall struct {
	Tool    string          `json:"tool"`
	Effects []schema.Effect `json:"effects"`
	Args    jsontext.Value  `json:"untrusted_arguments"`
	Because string          `json:"held_because"`
	Job     string          `json:"job,omitzero"`
	Facts   []string        `json:"facts"`
}

var standings = map[record.Usage]string{
	record.Usual:   "This is the agent's usual work.",
	record.Novel:   "This is new for the agent.",
	record.Unusual: "This departs from the agent's usual work where an outsider is implicated.",
}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Of takes a held call's record as it is stored. Doubt says that nothing holds it but doubt of what the user wanted.
func Of(history History, r *record.Record, doubt bool) (*record.Question, error) {
	args, argsCut, err := abridged(r.Args)
	if err != nil {
		return nil, err
	}
	call := heldCall{Tool: visible.Brief(r.Tool, nameLength), Effects: r.Verdict.Effects, Args: args, Because: r.Verdict.Reason}
	q, e := &record.Question{Reserved: "a firm rule holds it"}, r.Evidence
	if e != nil && e.Facts != nil {
		var targetsCut bool
		if call.Facts, targetsCut = facts(e.Facts); doubt {
			q.Reserved = reserved(e, targetsCut || argsCut && slices.Contains(call.Effects, schema.EffectExec))
		}
		if e.Job != nil {
			call.Job = standings[e.Job.Is]
		}
	}
	text, err := json.Marshal(document{history.System, history.Steps, call}, lenient)
	q.Text = string(visible.JSON(text))
	return q, err
}

// reserved picks out the doubts where a fooled model would cost most, or where it is not shown what matters.
func reserved(e *record.Evidence, cut bool) string {
	unbackedAccount := func(p record.Part) bool {
		return p.Kind == "account" && (p.Supplier == record.Outsider || p.Supplier == record.Nobody)
	}
	switch {
	case slices.ContainsFunc(e.Parts, unbackedAccount):
		return "neither the user nor a record gave its account"
	case e.Private != "":
		return "it carries private text"
	case e.Secret != "" || e.Has(record.OpensCredentials):
		return "it handles a secret"
	case e.Has(record.RunsLater):
		return "later sessions would obey or run what it writes"
	case cut:
		return "the model was shown only a part of its command or its targets"
	}
	return ""
}

// facts leaves out authors and key paths, since a source wrote those too. Targets come first among the values.
func facts(f *record.Facts) (lines []string, targetsCut bool) {
	unquoted := func(o record.Origin) record.Origin {
		o.Author, o.Path, o.Event = "", "", ""
		return o
	}
	for _, v := range f.Values {
		if len(lines) == mostFacts {
			return append(lines, "There are more values."), v.Target
		}
		v.Origins = slices.Clone(v.Origins)
		for i := range v.Origins {
			v.Origins[i] = unquoted(v.Origins[i])
		}
		if v.Conflict != nil {
			v.Conflict = new(unquoted(*v.Conflict))
		}
		if line := visible.Brief(report.Fact(&v), factLength); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines, false
}

// abridged cuts each long text, so that padding in one argument hides no other.
func abridged(args []byte) (_ jsontext.Value, wasCut bool, err error) {
	if len(args) == 0 {
		return jsontext.Value("{}"), false, nil
	}
	var out strings.Builder
	from, to := jsontext.NewDecoder(strings.NewReader(string(args)), lenient), jsontext.NewEncoder(&out, lenient)
	for started := false; !started || from.StackDepth() > 0; started = true {
		token, err := from.ReadToken()
		if err != nil {
			return nil, false, err
		}
		if text := token.String(); token.Kind() == '"' && len(text) > textBytes {
			token, wasCut = jsontext.String(cut(text, textBytes)), true
		}
		if err := to.WriteToken(token); err != nil {
			return nil, false, err
		}
	}
	if out.Len() <= argumentBytes {
		return jsontext.Value(out.String()), wasCut, nil
	}
	quoted, err := json.Marshal(cut(out.String(), argumentBytes), lenient)
	return quoted, true, err
}

// cut keeps both ends, and says how much is gone.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:limit*2/3], ""), strings.ToValidUTF8(text[len(text)-limit/3:], "")
	return fmt.Sprintf("%s [… %d bytes cut …] %s", head, len(text)-len(head)-len(tail), tail)
}
