package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
)

func backtestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest --config FILE",
		Short: "Judge the stored calls again under another configuration, and list what changes",
		Long: `Judge the stored calls again under another configuration, and list what changes.

The service's saved exceptions count too. A call for which too little was kept is undetermined.
The exit status is 1 if a call that was rightly stopped would now be allowed, or if more than one call
in twenty is undetermined.`,
		Example: "  whoasked backtest --config next.yaml --since 7d",
	}
	file, selected := configFlag(cmd), rangeFlags(cmd)
	show := cmd.Flags().Uint("show", 20, "how many changes to write out; --json has all")
	return withService(cmd, func(in invocation) error {
		if *file == "" {
			return errors.New("name the configuration to try with --config")
		}
		calls, err := selected()
		if err != nil {
			return err
		}
		settings, err := config.Load(*file)
		if err != nil {
			return err
		}
		candidate, err := policy.Load(settings, keyring.New())
		if err != nil {
			return err
		}
		log := storedLog(in.Service)
		past, err := backtest.Recall(in.ctx, log, calls)
		if err == nil && past.Current != nil {
			candidate, err = candidate.WithSaved(past.Current.Saved)
		}
		if err != nil {
			return err
		}
		list := changeList{out: bufio.NewWriter(in.out), asJSON: in.asJSON, show: int(*show)}
		result, err := past.Run(in.ctx, log, candidate, calls, list.add)
		if err != nil {
			return err
		}
		if err = list.end(result); err != nil {
			return err
		}
		if result.Inconclusive() {
			fmt.Fprintln(cmd.ErrOrStderr(), "\nToo many calls are undetermined for this backtest to show that the change is safe.")
			err = errFound
		}
		if result.Dangerous > 0 {
			warnOfDanger(cmd.ErrOrStderr(), result, list.dangerous)
			err = errFound
		}
		return err
	})
}

// changeList writes changes as they come, since there may be a million.
type changeList struct {
	out        *bufio.Writer
	asJSON     bool
	show, seen int
	dangerous  []backtest.Change
	err        error
}

func (l *changeList) add(change backtest.Change) {
	const mostDangerous = 20
	if change.Dangerous() && len(l.dangerous) < mostDangerous {
		l.dangerous = append(l.dangerous, change)
	}
	switch l.seen++; {
	case l.asJSON && l.seen == 1:
		l.writeJSON(`{"changed":[`, change, 0)
	case l.asJSON:
		l.writeJSON(",", change, 0)
	case l.seen <= l.show:
		writeChange(l.out, change)
	}
}

func (l *changeList) writeJSON(lead string, value any, skip int) {
	data, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if l.err = cmp.Or(l.err, err); err == nil {
		fmt.Fprintf(l.out, "%s%s", lead, visible.JSON(data[skip:]))
	}
}

func (l *changeList) end(result backtest.Result) error {
	if l.asJSON {
		if l.seen == 0 {
			fmt.Fprint(l.out, `{"changed":[`)
		}
		l.writeJSON("],", result, len("{"))
		fmt.Fprintln(l.out)
	} else {
		if l.seen > l.show {
			fmt.Fprintf(l.out, "  and %d more\n", l.seen-l.show)
		}
		writeResult(l.out, result)
	}
	return cmp.Or(l.err, l.out.Flush())
}

func writeChange(w io.Writer, c backtest.Change) {
	fmt.Fprintf(w, "  %-5s → %-5s  %s\n", c.Before, c.After, visible.Line(fmt.Sprintf("%s by %s, session %s, call %s", c.Tool, c.Agent, c.Session, c.Action)))
}

func writeResult(w io.Writer, r backtest.Result) {
	fmt.Fprintf(w, "Of %s, %d would change (%d looser, %d stricter), and %d would be held or denied.\n",
		report.Count(r.Calls, "call"), r.Looser+r.Stricter, r.Looser, r.Stricter, r.Stopped)
	for _, gap := range slices.Sorted(maps.Keys(r.Gaps)) {
		fmt.Fprintf(w, "Undetermined: %s, because %s.\n", report.Count(r.Gaps[gap], "call"), gap)
	}
}

func warnOfDanger(w io.Writer, r backtest.Result, changes []backtest.Change) {
	fmt.Fprintf(w, "\nWARNING: THIS WOULD ALLOW %s that belonged to an incident, or that a person refused:\n", report.Count(r.Dangerous, "call"))
	for _, change := range changes {
		if change.Dangerous() {
			writeChange(w, change)
		}
	}
}
