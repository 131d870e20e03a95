package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
)

func exceptionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "exceptions", Short: "List the exceptions, with how often each was used"}
	query := filterFlags(cmd, "since")
	cmd.AddCommand(withService(&cobra.Command{Use: "remove ID", Short: "Undo an exception that 'allow' saved", Args: needs("exception id")}, func(in invocation) error {
		var removed record.Exception
		if err := in.Do(in.ctx, http.MethodDelete, "/v1/exceptions/"+url.PathEscape(in.args[0]), nil, &removed); err != nil {
			return err
		}
		if len(removed.Also) > 0 {
			also := visible.Line(strings.Join(removed.Also, ", "))
			return in.result(removed, "Removed the exception %s. These may still let such calls through: %s.", removed.ID, also)
		}
		return in.result(removed, "Removed the exception %s.", removed.ID)
	}))
	return withService(cmd, func(in invocation) error {
		list, _, err := remote.List[record.ExceptionUse](in.ctx, in.Service, "/v1/exceptions", query(), 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, list, "There are no exceptions.", "ID AGENT COVERS USES EXPIRES FROM REASON", func(e record.ExceptionUse) []string {
			switch now := time.Now(); {
			case e.Flaw != "":
				e.Expires += " (never matches)"
			case e.EndsSoon(now):
				e.Expires += " (soon)"
			case now.After(e.Ends):
				e.Expires += " (expired)"
			}
			return []string{e.ID, e.Agent, visible.Brief(e.Covers(), 100), strconv.Itoa(e.Uses), e.Expires, cmp.Or(e.File, e.By), e.Reason}
		})
	})
}

func allowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow APPROVAL | allow SESSION CALL",
		Short: "Allow a held call from now on, with the narrowest exception",
		Long: `Allow a held call from now on, with the narrowest exception.

It shows the exception, and what that would have changed in the last seven days. With --yes it
saves the exception for all workers. If you name an approval, it then approves that call too.`,
		Args: cobra.RangeArgs(1, 2),
	}
	agent := cmd.Flags().String("agent", "", "the agent, if several have a session of this name")
	reason := cmd.Flags().String("reason", "", "why this is fine")
	expires := cmd.Flags().String("expires", "", "the exception's last day, such as 2030-01-31 (default: in 90 days)")
	yes := cmd.Flags().Bool("yes", false, "save the exception")
	return withService(cmd, func(in invocation) error {
		request := map[string]string{"agent": *agent, "reason": *reason, "expires": *expires}
		if len(in.args) == 1 {
			request["approval"] = in.args[0]
		} else {
			request["session"], request["action"] = in.args[0], in.args[1]
		}
		var answer struct {
			backtest.Preview
			Saved bool `json:"saved"`
		}
		if err := in.Do(in.ctx, http.MethodPost, "/v1/exception-drafts", request, &answer.Preview); err != nil {
			return err
		}
		if !in.asJSON {
			fmt.Fprintln(in.out, record.RulesFile(answer.Exceptions))
			fmt.Fprintln(in.out, visible.Line(answer.LetsThrough))
			for _, change := range answer.Changed {
				writeChange(in.out, change)
			}
			writeResult(in.out, answer.Backtest)
		}
		if answer.Backtest.Dangerous > 0 {
			warnOfDanger(cmd.ErrOrStderr(), answer.Backtest, answer.Changed)
		}
		if !*yes {
			return in.result(answer, "Nothing is saved yet. Add --yes to save it.")
		}
		if err := in.Do(in.ctx, http.MethodPost, "/v1/exceptions", request, nil); err != nil {
			return err
		}
		if id := request["approval"]; id != "" {
			if err := in.Do(in.ctx, http.MethodPost, "/v1/approvals/"+url.PathEscape(id), map[string]string{"decision": "approve"}, nil); err != nil {
				return fmt.Errorf("the exception is saved, but the waiting call is not approved: %w", err)
			}
		}
		answer.Saved = true
		var ids []string
		for _, e := range answer.Exceptions {
			ids = append(ids, e.ID)
		}
		return in.result(answer, "Saved as %s until 'whoasked exceptions remove' or its last day.", strings.Join(ids, ", "))
	})
}
