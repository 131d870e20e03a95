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

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/gate/scan"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/internal/rollout/readiness"
	"github.com/whoasked/whoasked/schema"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Say what enforcing would have stopped, and draft exceptions",
		Long: `Say what enforcing would have stopped, and draft exceptions.

It reads the service's records. With FILE it needs no service: it judges those events or
transcripts as scan does, under --config, and --agent names their agent.`,
		Example: "  whoasked report --since 7d --html report.html --exceptions drafts.yaml\n  whoasked report ~/.claude/projects",
	}
	dir, asJSON, loadPolicy, selected := dataFlag(cmd), jsonFlag(cmd), policyFlag(cmd), rangeFlags(cmd)
	page := cmd.Flags().String("html", "", "also write the report to this file, as one page with charts")
	drafts := cmd.Flags().String("exceptions", "", "also write the drafted exceptions to this new rules file")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		calls, err := selected()
		if err != nil {
			return err
		}
		tuneGC(scanGC)
		var builder *readiness.Builder
		reader, given := eventReader{cmd: cmd}, cmd.Flags().Changed
		switch {
		case len(paths) == 0 && given("config"):
			return errors.New("--config applies to files; 'whoasked backtest' tries one on the service's records")
		case len(paths) == 0:
			builder, err = readStored(cmd, *dir, calls)
		default:
			if !given("since") {
				calls.Since = time.Time{}
			}
			builder, err = readScanned(&reader, paths, loadPolicy, calls)
		}
		if err != nil {
			return err
		}
		result, err := builder.Report(time.Now())
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			result.WriteText(cmd.OutOrStdout())
		}
		return errors.Join(err, writeFile(*page, os.O_TRUNC, result.WriteHTML), writeDrafts(*drafts, result.WriteDrafts), reader.err())
	}
	return cmd
}

// writeDrafts replaces no file, since it may be a rules file that is in force.
func writeDrafts(name string, write func(io.Writer) error) error {
	err := writeFile(name, os.O_EXCL, write)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists, and may be in force, so the drafts were not written; name a new file", name)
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

func readStored(cmd *cobra.Command, dir string, calls backtest.Range) (*readiness.Builder, error) {
	service, err := remote.FindAsPerson(dir)
	if err != nil {
		return nil, err
	}
	log := storedLog(service)
	past, err := backtest.Recall(cmd.Context(), log, calls)
	if err != nil {
		return nil, err
	}
	builder := readiness.NewBuilder(past, true)
	return builder, log(cmd.Context(), record.Selection{Types: readiness.Types, Agent: calls.Agent, Since: calls.Since, Until: calls.Until}, builder.Add)
}

// readScanned judges all events, and counts those whose own time is in the range.
func readScanned(reader *eventReader, paths []string, loadPolicy func() (*policy.Policy, error), calls backtest.Range) (*readiness.Builder, error) {
	if calls.Agent != "" && !schema.ValidAgent(calls.Agent) {
		return nil, errBadAgent
	}
	rules, err := loadPolicy()
	if err != nil {
		return nil, err
	}
	past, scanner := backtest.NewPast(rules), scan.New(rules)
	defer scanner.Close()
	builder := readiness.NewBuilder(past, false)
	return builder, reader.each("scanning", paths, func(item transcript.Item, data []byte) error {
		verdict, records, err := scanner.Event(cmp.Or(calls.Agent, item.Event.Agent, importAgent), item.Event.Session, data)
		if err == nil && verdict.Error != "" {
			reader.refused(item, verdict.Message)
		}
		for _, r := range records {
			past.Note(r)
			if at := cmp.Or(r.Time, r.Received); !at.Before(calls.Since) && (calls.Until.IsZero() || at.Before(calls.Until)) {
				builder.Add(r)
			}
		}
		return err
	})
}
