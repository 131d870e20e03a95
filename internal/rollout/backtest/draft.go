package backtest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// ErrNotOffered says why no exception is drafted for a call.
var ErrNotOffered = errors.New("no exception is offered")

func notOffered(why string) error { return fmt.Errorf("%w: %s", ErrNotOffered, why) }

// neverExcepted are the rules for which only a person may write an exception, by hand.
var neverExcepted = map[string]string{
	"secret-leaving":  "the call carries a secret",
	"tampering":       "the call touches whoasked itself",
	"unreadable-call": "the call could not be read in full",
}

// Draft returns the narrowest exceptions with which a held call would have run. They take their end and reason from terms.
func (p *Past) Draft(r *record.Record, terms record.Exception) (draft []record.Exception, err error) {
	for _, finding := range r.Findings() {
		if why := neverExcepted[finding.Rule]; why != "" {
			return nil, notOffered(why)
		}
	}
	switch {
	case r.Evidence != nil && (r.Evidence.Secret == record.Carried || r.Evidence.Secret == record.Handed):
		return nil, notOffered(neverExcepted["secret-leaving"])
	case r.Ruling() == schema.Allow:
		return nil, notOffered("the call was allowed")
	case r.Ruling() == schema.Deny:
		return nil, notOffered("the call was denied, so look into it; closing its incident as a false alarm drafts one")
	}
	// One rule's silence can let the next speak, as the strict profile does.
	for {
		ruling, alarms, err := p.Trying(draft).rule(r)
		if err != nil || ruling == schema.Allow {
			return draft, err
		}
		size := len(draft)
		for _, alarm := range alarms {
			e, err := narrowest(r, alarm)
			if err != nil {
				return nil, err
			}
			if e.Expires, e.Reason = terms.Expires, terms.Reason; !slices.Contains(draft, e) {
				draft = append(draft, e)
			}
		}
		switch {
		case len(draft) > mostDrafted:
			return nil, notOffered("the call has too many targets")
		case len(draft) > size:
		case ruling == undetermined:
			return nil, notOffered("too little of the call was kept")
		default:
			return nil, notOffered("a budget or one of the gate's own rules holds the call")
		}
	}
}

const (
	mostDrafted    = 16
	longestCommand = 2000
)

// commandArguments hold text that runs. An exception for such a tool must name the text, since a target says too little.
var commandArguments = []string{"command", "cmd", "code", "script", "sql"}

func narrowest(r *record.Record, alarm detectors.Alarm) (record.Exception, error) {
	e := record.Exception{Rule: alarm.Rule, Agent: r.Agent, Tool: pattern.Literal(r.Tool), Target: pattern.Literal(alarm.Target)}
	var args map[string]any
	_ = json.Unmarshal(r.Args, &args) // those that were not kept are empty
	i := slices.IndexFunc(commandArguments, func(name string) bool { return args[name] != nil })
	switch {
	case hidden(alarm.Target):
		return e, notOffered("the call's target was redacted")
	case i >= 0:
		command, isText := args[commandArguments[i]].(string)
		if !isText || hidden(command) || len(command) > longestCommand {
			return e, notOffered("the command is too long, was redacted or is not one text")
		}
		e.When = "event.args." + commandArguments[i] + " == " + strconv.Quote(command)
	case args == nil && (alarm.Target == "" || slices.Contains(r.Verdict.Effects, schema.EffectExec)):
		return e, notOffered("the call's arguments were not kept")
	case alarm.Target == "":
		e.When = "size(event.targets) == 0"
	}
	return e, nil
}
