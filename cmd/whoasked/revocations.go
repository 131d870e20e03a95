package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
)

func revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke", Short: "Stop calls; each flag narrows which",
		Example: "  whoasked revoke --agent mail-bot --effect send --ttl 1h\n  whoasked revoke --target evil.example\n  whoasked revoke --all",
	}
	var body struct {
		record.Scope
		TTL    string `json:"ttl,omitzero"`
		Reason string `json:"reason,omitzero"`
	}
	flags := cmd.Flags()
	flags.StringVar(&body.Agent, "agent", "", "this agent's calls")
	flags.StringVar(&body.Session, "session", "", "this session's calls")
	flags.StringVar(&body.Tool, "tool", "", "calls of this tool, or of those that match a pattern")
	flags.StringVar((*string)(&body.Effect), "effect", "", "calls with this effect: read, fetch, write, send, pay, delete, grant, exec or sensitive")
	flags.StringVar(&body.Target, "target", "", "calls with this recipient, domain, URL, account or path")
	flags.BoolVar(&body.All, "all", false, "every call of every agent")
	flags.StringVar(&body.TTL, "ttl", "", "for how long, such as 1h (default: until restored)")
	flags.StringVar(&body.Reason, "reason", "", "why, for the audit log")
	return withService(cmd, func(in invocation) error {
		if body.Scope == (record.Scope{}) {
			return errors.New("say what to revoke: --agent, --session, --tool, --effect, --target or --all")
		}
		var revoked record.RevocationChange
		if err := in.Do(in.ctx, http.MethodPost, "/v1/revocations", body, &revoked); err != nil {
			return err
		}
		defer warnIfIdle(in, body.Scope)
		done := "Revoked " + report.Scope(revoked.Scope)
		if revoked.Already {
			done = "The kill switch was on already, and stays on"
		}
		return in.result(revoked, "%s until %s. To undo: whoasked restore %s", done, until(revoked.Revocation), revoked.ID)
	})
}

// warnIfIdle comes after the revocation, which must not wait for the store. A tool or target may be revoked before its first use.
func warnIfIdle(in invocation, scope record.Scope) {
	ctx, cancel := context.WithTimeout(in.ctx, catchUpTimeout)
	defer cancel()
	var preview record.Preview
	if scope.Tool+scope.Target != "" && in.Do(ctx, http.MethodPost, "/v1/revocation-drafts", scope, &preview) == nil && preview.Calls == 0 {
		fmt.Fprintf(in.cmd.ErrOrStderr(), "Warning: it matches no call since %s UTC, so it may stop nothing. Check its spelling.\n", preview.Since.Format(time.DateTime))
	}
}

func until(r record.Revocation) string {
	if r.Expires.IsZero() {
		return "restored"
	}
	return r.Expires.Format(time.DateTime) + " UTC"
}

func restoreCommand() *cobra.Command {
	return withService(&cobra.Command{Use: "restore ID", Short: "End a revocation", Args: needs("revocation id")}, func(in invocation) error {
		var restored record.RevocationChange
		if err := in.Do(in.ctx, http.MethodDelete, "/v1/revocations/"+url.PathEscape(in.args[0]), nil, &restored); err != nil {
			return err
		}
		if len(restored.Still) > 0 {
			return in.result(restored, "Ended %s, but those calls are still denied by %s.", restored.ID, strings.Join(restored.Still, ", "))
		}
		return in.result(restored, "Restored %s.", report.Scope(restored.Scope))
	})
}

func revocationsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revocations", Short: "List the revocations in force"}
	query := filterFlags(cmd, "agent", "session", "since", "target")
	return withService(cmd, func(in invocation) error {
		all, _, err := remote.List[record.Revocation](in.ctx, in.Service, "/v1/revocations", query(), 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, all, "Nothing is revoked.", "ID SINCE UNTIL BY SCOPE REASON", func(r record.Revocation) []string {
			return []string{r.ID, r.Created.Format(time.DateTime), until(r), r.By, report.Scope(r.Scope), r.Reason}
		})
	})
}
