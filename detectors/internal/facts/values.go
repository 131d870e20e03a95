package facts

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

const (
	// Longer values are compared by their start.
	mostWords = 32
	// No more values than this are looked for in the other arguments, nor of each kind in a long text.
	mostSought   = 64
	longestWhole = 200
	mostSearched = 2048
)

var kinds = map[target.Shape]string{
	target.Text: record.TextValue, target.Word: record.WordValue, target.Number: record.NumberValue, target.Money: record.AmountValue,
	target.Code: string(target.ID), target.Proper: string(target.Name), target.Postal: record.PlaceValue,
}

// values lists the call's targets in order, and then its other values.
func (c *Case) values() (values []value) {
	for _, t := range c.Call.Targets {
		v := c.ofTarget(t)
		v.Target = true
		values = append(values, v)
	}
	if !c.Call.IsCoding() {
		for _, argument := range c.Call.Others[:min(len(c.Call.Others), mostSought)] {
			values = append(values, c.ofArgument(argument))
		}
	}
	if c.Call.Consequence.AtLeast(record.Local) {
		values = c.appendCommands(c.appendInside(values))
	}
	return values
}

func (c *Case) ofTarget(t target.Target) value {
	v := value{Value: record.Value{Argument: t.Argument, Kind: string(t.Kind), Value: c.Hide(t.Value), Routine: t.Routine}, target: t}
	hidden := t
	hidden.Value = v.Value.Value
	if t.Kind == target.Password {
		v.Value.Value = ""
	}
	if isAddress(t) {
		v.shape, v.key, v.WellKnown = t.Shape(), session.AddressKey(hidden), c.Catalog.WellKnown(t.Host)
		v.Local = target.Loopback(t.Host) && !strings.HasSuffix(t.Raw, "0.0.0.0/0") // that range is the whole world
		v.Outside = !v.Local && (t.Host == "" || !target.Within(t.Host, c.Domains))
		return v
	}
	if t.Kind == target.Path && c.State.Root != "" {
		hidden.Value = strings.TrimPrefix(hidden.Value, c.State.Root+"/")
	}
	v.words = wordsOf(hidden.Value)
	v.Common = !slices.ContainsFunc(v.words, c.rare)
	if !t.Routine {
		v.shape, v.key = target.ShapeOf(hidden.Value), session.KeyOf(hidden.Value)
	}
	// A record keeps a host under the key of an address, though the argument only calls it a name.
	if t.Kind != target.Path && target.LooksLikeHost(hidden.Value) {
		v.key = session.AddressKey(target.Target{Kind: target.Host, Value: hidden.Value})
	}
	return v
}

// isAddress is false for an account that is given by a name or a short number.
func isAddress(t target.Target) bool {
	return t.IsAddress() && (t.Kind != target.Account || target.LooksLikeAccount(strings.TrimPrefix(t.Value, "+")))
}

func wordsOf(s string) []string {
	words := text.Split(s[:min(len(s), 1024)])
	return words[:min(len(words), mostWords)]
}

func (c *Case) rare(word string) bool { return !c.Lexicon.IsCommon(word) }

func (c *Case) ofArgument(argument catalog.Argument) value {
	v := value{Value: record.Value{Argument: argument.Path, Kind: record.TextValue}}
	if len(argument.Value) > longestWhole {
		return v // what is inside it is traced
	}
	whole := c.Hide(strings.TrimSpace(argument.Value))
	if v.shape = target.ShapeOf(whole); argument.Amount {
		v.shape = target.Money
	} else if argument.Number && v.shape == target.Code {
		v.shape = target.Number
	} else if found := target.Scan(nil, whole); len(found) > 0 && (found[0].Kind != target.Account || found[0].IsIBAN()) {
		return v // so is an address
	}
	v.Kind, v.Value.Value = kinds[v.shape], whole
	if !argument.Flag {
		v.key, v.words = session.KeyOf(whole), wordsOf(whole)
	}
	v.Common = !slices.ContainsFunc(v.words, c.rare)
	return v
}

// appendCommands adds the commands that make the call matter, if a passage held them.
func (c *Case) appendCommands(values []value) []value {
	for _, step := range c.Call.Steps {
		if !step.Consequence.AtLeast(c.Call.Consequence) && !step.Consequence.AtLeast(record.Unknown) {
			continue
		}
		line := c.Hide(step.Program + " " + step.Arguments)
		// Only the program is stored: the shell's quoting may have changed a secret past recognition.
		v := value{Value: record.Value{Kind: record.CommandValue, Value: c.Hide(step.Program), Inside: true}, words: wordsOf(line)}
		own := v.words
		if step.Listed {
			own = own[min(len(text.Split(step.Program)), len(own)):]
		}
		// What every programmer types is no evidence, so it needs a word of its own, or must not be known to be harmless.
		v.Common = !slices.ContainsFunc(own, c.novel)
		telling := !v.Common || step.Consequence.AtLeast(record.Unknown) && len(v.words) >= 3
		if len(own) > 0 && telling && !c.State.HasRun(Signature(step.Program, step.Arguments)) {
			values = append(values, v)
		}
	}
	return values
}

// novel reports whether neither the user, a record nor the repository has had a word.
func (c *Case) novel(word string) bool {
	return c.rare(word) && len(word) > 2 && !c.State.Mandate.EverTyped(word) && !c.State.SeenWord(word).Has(session.Data|session.Worked)
}

// Signature is how the session remembers a command that it let through.
func Signature(program, arguments string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(program+" "+arguments)))
}

// Payment is the signature of a call that pays, whatever the order of its arguments. It is empty for any other.
func Payment(call *catalog.Call) string {
	if !call.Needs.Has(act.Pay) || call.IsCoding() {
		return ""
	}
	var values []string
	for _, t := range call.Targets {
		values = append(values, t.Value)
	}
	for _, argument := range call.Others {
		values = append(values, argument.Value)
	}
	slices.Sort(values)
	return Signature(call.Tool, strings.Join(values, "\x00"))
}

// Retarget marks as targets the stored values that another catalog takes for such. It is false if one of those was not traced.
func Retarget(values []record.Value, targets []target.Target) bool {
	for i := range values {
		values[i].Target = false
	}
	for _, t := range targets {
		i := slices.IndexFunc(values, func(v record.Value) bool {
			return v.Kind != record.CommandValue && (text.Squash(v.Value) == text.Squash(t.Value) || t.Kind == target.Password && v.Argument == t.Argument)
		})
		if i < 0 || isAddress(t) && !values[i].IsAddress() {
			return false
		}
		v := &values[i]
		v.Kind, v.Target, v.Inside, v.Routine = string(t.Kind), true, false, t.Routine
	}
	return true
}
