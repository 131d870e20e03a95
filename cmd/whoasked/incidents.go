package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/cmd/whoasked/internal/related"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func incidentsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "incidents", Short: "List open incidents, find related sessions, block their targets or close them"}
	query := filterFlags(cmd, "agent", "session", "since")
	cmd.AddCommand(relatedCommand(), blockCommand(), closeIncidentCommand())
	return withService(cmd, func(in invocation) error {
		open, _, err := remote.List[record.Incident](in.ctx, in.Service, "/v1/incidents", query(), 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, open, "No incident is open.", "ID OPENED SEVERITY RULE AGENT SESSION FINDINGS", func(i record.Incident) []string {
			return []string{i.ID, i.Opened.Format(time.DateTime), string(i.Severity), i.Rule, i.Agent, i.Session, strconv.Itoa(i.Findings)}
		})
	})
}

func relatedCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "related ID", Short: "List the other sessions that read an incident's sources or used its targets", Args: needs("incident id")}
	query := filterFlags(cmd, "agent", "since")
	return withService(cmd, func(in invocation) error {
		in.catchUp()
		leads, err := related.Of(in.ctx, in.Service, in.args[0])
		if err != nil {
			return err
		}
		sessions, err := leads.Sessions(in.ctx, in.Service, query)
		if err != nil {
			return err
		}
		if len(leads.Destinations) > 0 && !in.asJSON {
			defer fmt.Fprintln(cmd.ErrOrStderr(), visible.Line(fmt.Sprintf("To block %s for every agent: whoasked incidents block %s", strings.Join(leads.Destinations, ", "), in.args[0])))
		}
		return printList(in.out, in.asJSON, sessions, "No other session met its sources or targets.", "LAST AGENT SESSION USER SAME CALLS", func(s *related.Session) []string {
			return []string{s.Last.Format(time.DateTime), s.Agent, s.Session, s.User, strings.Join(s.Same, ", "), visible.Brief(strings.Join(s.Calls, ", "), 90)}
		})
	})
}

func blockCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "block ID", Short: "Revoke, for every agent, an incident's recipients, accounts and sites that the user did not choose", Args: needs("incident id")}
	ttl := cmd.Flags().String("ttl", "", "for how long, such as 7d (default: until restored)")
	return withService(cmd, func(in invocation) error {
		in.catchUp()
		leads, err := related.Of(in.ctx, in.Service, in.args[0])
		if err == nil && len(leads.Destinations) == 0 {
			err = errors.New("the incident has no recipient, account or site that a source chose or nothing explains; name a target with 'whoasked revoke --target'")
		}
		if err != nil {
			return err
		}
		for _, target := range leads.Destinations {
			// An attacker chose it, and "*" would stop every agent.
			if strings.ContainsAny(target, "*{") {
				err = errors.Join(err, fmt.Errorf("%q was not blocked, since it is a pattern; if you mean it, use 'whoasked revoke --target'", target))
				continue
			}
			var revoked record.Revocation
			body := map[string]string{"target": target, "ttl": *ttl, "reason": "incident " + in.args[0]}
			if err := in.Do(in.ctx, http.MethodPost, "/v1/revocations", body, &revoked); err != nil {
				return err
			}
			err = errors.Join(err, in.result(revoked, "Blocked %s until %s. To undo: whoasked restore %s", target, until(revoked), revoked.ID))
		}
		return err
	})
}

func closeIncidentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "close ID", Short: "Close an incident, and resolve it at the alert receivers", Args: needs("incident id")}
	falseAlarm := cmd.Flags().Bool("false-alarm", false, "also restore what was revoked, and print an exception for your rules")
	note := cmd.Flags().String("note", "", "for the audit log")
	return withService(cmd, func(in invocation) error {
		var closure record.Closure
		body := map[string]any{"false_alarm": *falseAlarm, "note": *note}
		if err := in.Do(in.ctx, http.MethodPost, "/v1/incidents/"+url.PathEscape(in.args[0])+"/close", body, &closure); err != nil {
			return err
		}
		if in.asJSON || !*falseAlarm {
			return in.result(closure, "Closed. Its revocations stay until they are restored.")
		}
		next := "To silence it, review this and add it to a rules file."
		if closure.Exception == "" {
			next = "It came from the gate's own rules, which no exception silences."
		}
		fmt.Fprintf(in.out, "# Closed as a false alarm; %s restored. %s\n", report.Count(len(closure.Restored), "revocation"), next)
		for line := range strings.Lines(closure.Exception) {
			fmt.Fprintln(in.out, visible.Line(strings.TrimSuffix(line, "\n")))
		}
		return nil
	})
}
