package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/internal/rollout/readiness"
	"github.com/whoasked/whoasked/schema"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Say what enforcing would have stopped, and what the agents' jobs lack",
		Long: `Say what enforcing would have stopped, and what the agents' jobs lack.

It reads the service's records. With FILE it needs no service: it judges those events or
transcripts as scan does, under --config, and --agent names their agent.`,
		Example: "  whoasked report --since 7d --html report.html\n  whoasked report ~/.claude/projects",
	}
	source, asJSON := recordFlags(cmd), jsonFlag(cmd)
	page := cmd.Flags().String("html", "", "also write the report to this file, as one page with charts")
	jobs := cmd.Flags().String("jobs", "", "also write what the jobs lack to this new rules file")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		result, err := source.report(paths)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			result.WriteText(cmd.OutOrStdout())
		}
		return errors.Join(err, writeFile(*page, os.O_TRUNC, result.WriteHTML), writeRules(*jobs, result.WriteJobs), source.reader.err())
	}
	return cmd
}

func (s *recordSource) report(paths []string) (*readiness.Report, error) {
	calls, err := s.selected(paths)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		log, err := s.stored()
		if err != nil {
			return nil, err
		}
		return readiness.OfStored(s.reader.cmd.Context(), log, calls)
	}
	if calls.Agent != "" && !schema.ValidAgent(calls.Agent) {
		return nil, errBadAgent
	}
	rules, err := s.loadPolicy()
	if err != nil {
		return nil, err
	}
	past := backtest.NewPast(rules)
	builder := readiness.NewBuilder(past, calls.Agent, false)
	agentOf := func(claimed string) string { return cmp.Or(calls.Agent, claimed, importAgent) }
	err = s.scan(paths, rules, agentOf, func(r *record.Record) {
		if past.Note(r); calls.Holds(r) {
			builder.Add(r)
		}
	})
	if err != nil {
		return nil, err
	}
	return builder.Report(time.Now())
}

// writeRules replaces no file, since it may be one that is in force.
func writeRules(name string, write func(io.Writer) error) error {
	err := writeFile(name, os.O_EXCL, write)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists, and may be in force, so it was not written; name a new file", name)
	}
	return err
}

func writeFile(name string, flag int, write func(io.Writer) error) error {
	if name == "" {
		return nil
	}
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|flag, 0o666)
	if err != nil {
		return err
	}
	_, err = content.WriteTo(file)
	return cmp.Or(err, file.Close())
}
