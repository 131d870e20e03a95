package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/gate/scan"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

const importAgent = "import"

var errBadAgent = errors.New(`--agent must be 1 to 64 letters, digits, "_" or "-"`)

func needFiles(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("name a file or folder, or - for standard input; see '%s --help'", cmd.CommandPath())
	}
	return nil
}

// eventReader feeds the events of files to a command. A bad line is reported, and the rest is still read.
type eventReader struct {
	cmd      *cobra.Command
	bar      progress
	problems int
	// settle, if set, reports on the events before a bad line first.
	settle func() error
}

type judged func(transcript.Item, *schema.Verdict, []*record.Record) error

// judge passes on what the gate makes of each event, in the order of the input.
func (r *eventReader) judge(paths []string, rules *policy.Policy, agentOf func(claimed string) string, visit judged) error {
	pool := scan.NewPool(rules)
	defer pool.Close()
	r.settle = pool.Flush
	return r.each("scanning", paths, func(item transcript.Item, data []byte) error {
		item.Event.Text, item.Event.Args = "", nil // data has them, and the item waits with it
		return pool.Add(agentOf(item.Event.Agent), item.Event.Session, data, func(verdict *schema.Verdict, records []*record.Record) error {
			if verdict.Error != "" {
				r.refused(item, verdict.Message)
			}
			return visit(item, verdict, records)
		})
	})
}

func (r *eventReader) settled() error {
	if r.settle == nil {
		return nil
	}
	return r.settle()
}

func (r *eventReader) each(label string, paths []string, take func(item transcript.Item, data []byte) error) error {
	r.bar = startProgress(r.cmd.ErrOrStderr(), label, transcript.Size(paths))
	defer r.bar.Done()
	for item := range transcript.Read(paths, r.cmd.InOrStdin(), r.bar.Set) {
		var data []byte
		if item.Err == nil {
			data, item.Err = item.Encode()
		}
		var err error
		if item.Err == nil {
			err = take(item, data)
		} else if err = r.settled(); err == nil {
			r.complain(item.Err.Error())
		}
		if err != nil {
			return err
		}
	}
	return r.settled()
}

var problemRedactor = sync.OnceValues(func() (*redact.Redactor, error) { return policy.NewRedactor(config.Redaction{}, keyring.New()) })

func (r *eventReader) complain(problem string) {
	r.problems++
	r.bar.Clear()
	// A problem can name a key of the input's JSON, and a key can be a secret.
	if redactor, err := problemRedactor(); err == nil {
		problem, _ = redactor.Text(problem, nil)
	}
	fmt.Fprintln(r.cmd.ErrOrStderr(), visible.Line(problem))
}

func (r *eventReader) refused(item transcript.Item, message string) {
	r.complain(fmt.Sprintf("%s:%d: refused: %s", item.File, item.Line, message))
}

func (r *eventReader) err() error {
	if r.problems == 0 {
		return nil
	}
	return fmt.Errorf("%s in the input; the rest was read", report.Count(r.problems, "problem"))
}

func isCall(event schema.Event) bool { return event.Type == schema.Action || event.Type == schema.Plan }
