package main

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
)

func approvalsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "approvals", Short: "Show the calls that wait for a person"}
	query := filterFlags(cmd, "agent", "session", "user", "tool")
	return withService(cmd, func(in invocation) error {
		waiting, _, err := remote.List[record.HeldCall](in.ctx, in.Service, "/v1/approvals", query(), 0)
		if err != nil {
			return err
		}
		if in.asJSON || len(waiting) == 0 {
			return printList(in.out, in.asJSON, waiting, "Nothing waits.", "", nil)
		}
		for _, approval := range waiting {
			report.Approval(in.out, approval)
		}
		return nil
	})
}

func decideCommand(decision string) *cobra.Command {
	short := map[string]string{"approve": "Let a waiting call run, once", "deny": "Refuse a waiting call"}[decision]
	cmd := &cobra.Command{Use: decision + " ID", Short: short, Args: needs("approval id")}
	var attack bool
	if decision == "deny" {
		cmd.Flags().BoolVar(&attack, "attack", false, "also open an incident, and revoke the session's sensitive calls")
	}
	return withService(cmd, func(in invocation) error {
		var approval record.HeldCall
		path := "/v1/approvals/" + url.PathEscape(in.args[0])
		if err := in.Do(in.ctx, http.MethodPost, path, map[string]any{"decision": decision, "attack": attack}, &approval); err != nil {
			return err
		}
		var next string
		if approval.Revoked != "" {
			next = " It cannot run while the revocation " + approval.Revoked + " is in force."
		} else if approval.Incident != "" {
			next = " To see who else met its source or target: whoasked incidents related " + approval.Incident
		}
		return in.result(approval, "The call of %s by %s is %s.%s", approval.Tool, approval.Agent, approval.Fate, next)
	})
}
