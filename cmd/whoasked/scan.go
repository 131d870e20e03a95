package main

import (
	"bufio"
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/schema"
)

func scanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan [FILE...]",
		Short: "Judge events or transcripts, with no servers and no network",
		Long: `Judge events or transcripts, with no servers and no network.

With no FILE, it reads the sessions that Claude Code, Codex, Gemini CLI and Copilot CLI keep on this
machine. A FILE is a file or folder of those, of OpenCode's exports, of OpenAI or Anthropic
transcripts or of whoasked events, plain or compressed; - is standard input. The exit status is 1
if a call would have been stopped or a finding is medium or above, and 2 if part of the input could
not be read.
Only --review uses the network.`,
		Example: "  whoasked scan\n  whoasked scan ~/.claude/projects",
	}
	asJSON, loadPolicy := jsonFlag(cmd), policyFlag(cmd)
	agent := cmd.Flags().String("agent", "", `the agent's name (default: the events' own, or "import")`)
	show := cmd.Flags().Uint("show", 10, "how many flagged sessions to write out")
	explain := cmd.Flags().String("explain", "", "write this session as a timeline")
	withReview := cmd.Flags().Bool("review", false, "also send each hold to the model that --config names, and say what it answers")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *agent != "" && !schema.ValidAgent(*agent) {
			return errBadAgent
		}
		rules, err := loadPolicy()
		if err != nil {
			return err
		}
		var machine *survey
		if len(paths) == 0 {
			if machine, paths, err = surveyMachine(); err != nil {
				return err
			}
		}
		tuneGC(scanGC)
		summary, reader := report.NewSummary(int(*show)), eventReader{cmd: cmd}
		var reviewer *scanReview
		if *withReview {
			if reviewer, err = newScanReview(rules); err != nil {
				return err
			}
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		var story []record.Record
		agentOf := func(claimed string) string { return cmp.Or(*agent, claimed, importAgent) }
		err = reader.judge(paths, rules, agentOf, func(item transcript.Item, verdict *schema.Verdict, records []*record.Record) error {
			for _, r := range records {
				machine.add(item.File, r)
				if summary.Add(r); *explain == "" {
					reviewer.add(cmd.Context(), r, verdict)
				} else if r.Session == *explain {
					story = append(append(story, *r), reviewer.add(cmd.Context(), r, verdict)...)
				}
			}
			if *asJSON && isCall(item.Event) && (*explain == "" || verdict.Session == *explain) {
				return printJSON(out, verdict)
			}
			return nil
		})
		switch {
		case err != nil || *asJSON:
		case *explain == "":
			summary.Write(out)
			machine.write(out)
			reviewer.write(out)
		case len(story) == 0:
			err = fmt.Errorf("the input has no session %q", *explain)
		default:
			report.Timeline(out, story)
		}
		if err = cmp.Or(err, out.Flush(), reader.err()); err == nil && summary.Flagged() > 0 {
			return errFound
		}
		return err
	}
	return cmd
}
