package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/schema"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [FILE...]",
		Short: "Write down each agent's job, from the calls of its trial",
		Long: `Write down each agent's job, from the calls of its trial.

It prints a rules file that says which tools each agent uses, and where each argument comes from.
Read it, then list it under "rules" in the configuration. It reads the service's records. With FILE
it needs no service: it judges those events or transcripts as scan does, under --config. --agent is a
pattern that picks agents; a plain name also names the agent of events that have none.`,
		Example: "  whoasked learn --since 7d > jobs.yaml\n  whoasked learn trial.jsonl > jobs.yaml",
	}
	source := recordFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		var learner detectors.Learner
		if err := source.teach(paths, &learner); err != nil {
			return err
		}
		drafts := learner.Drafts(nil)
		if learner.Without > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s had no stored facts, and taught nothing.\n", report.Count(learner.Without, "call"))
		}
		if len(drafts) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "No tool that changes anything was used in three sessions, so there is no job yet. Let the trial run longer.")
		}
		_, err := io.WriteString(cmd.OutOrStdout(), detectors.JobsFile(drafts...))
		return errors.Join(err, source.reader.err())
	}
	return cmd
}

func (s *recordSource) teach(paths []string, learner *detectors.Learner) error {
	calls, err := s.selected(paths)
	if err != nil {
		return err
	}
	agents, only := cmp.Or(calls.Agent, "*"), ""
	if !pattern.Valid(agents) {
		return fmt.Errorf("--agent %q is not a valid pattern", agents)
	} else if schema.ValidAgent(agents) {
		only = agents
	}
	add := func(r *record.Record) {
		if pattern.Name(agents, r.Agent) && (len(paths) == 0 || calls.Holds(r)) {
			learner.Add(r)
		}
	}
	if len(paths) > 0 {
		rules, err := s.loadPolicy()
		if err != nil {
			return err
		}
		return s.scan(paths, rules, func(claimed string) string { return cmp.Or(claimed, only, importAgent) }, add)
	}
	log, err := s.stored()
	if err != nil {
		return err
	}
	return log(s.reader.cmd.Context(), record.Selection{Types: detectors.LearnedFrom, Agent: only, Since: calls.Since, Until: calls.Until}, add)
}
