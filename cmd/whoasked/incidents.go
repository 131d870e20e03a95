package main

import (
	"cmp"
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
	cmd := &cobra.Command{Use: "incidents", Short: "List incidents, find related sessions, block their targets or close them"}
	query := filterFlags(cmd, "agent", "session", "since", "until", "severity", "rule", "tool", "target", "fate")
	worst := cmd.Flags().Bool("worst", false, "list first those whose calls ran")
	closed := cmd.Flags().Bool("closed", false, "list the closed ones instead of the open ones")
	cmd.AddCommand(relatedCommand(), blockCommand(), closeIncidentCommand())
	return withService(cmd, func(in invocation) error {
		filter, none, header := query(), "No incident is open.", "ID OPENED SEVERITY RULE AGENT SESSION FINDINGS FATE"
		if *worst {
			filter.Set("sort", "worst")
		}
		if *closed {
			filter.Set("state", "closed")
			none, header = "No incident was closed.", header+" CLOSED BY NOTE"
		}
		incidents, _, err := remote.List[record.Incident](in.ctx, in.Service, "/v1/incidents", filter, 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, incidents, none, header, incidentRow)
	})
}

func incidentRow(i record.Incident) []string {
	row := []string{i.ID, i.Opened.Format(time.DateTime), string(i.Severity), i.Rule, i.Agent, i.Session, strconv.Itoa(i.Findings), cmp.Or(string(i.Fate), "-")}
	if i.Closed == nil {
		return row
	}
	note := visible.Brief(i.Closed.Note, 60)
	if i.Closed.FalseAlarm {
		note = strings.TrimSpace("(false alarm) " + note)
	}
	return append(row, i.Closed.At.Format(time.DateTime), i.Closed.By, note)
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
		if len(leads.Targets) > 0 && !in.asJSON {
			defer fmt.Fprintln(cmd.ErrOrStderr(), visible.Line("To see what could be blocked for every agent: whoasked incidents block --dry-run "+in.args[0]))
		}
		if len(sessions) > 0 && !in.asJSON {
			defer fmt.Fprintf(cmd.ErrOrStderr(), "That is %s in all.\n", report.Count(len(sessions), "other session"))
		}
		return printList(in.out, in.asJSON, sessions, "No other session met its sources or targets.", "LAST AGENT SESSION USER SAME CALLS", func(s *related.Session) []string {
			return []string{s.Last.Format(time.DateTime), s.Agent, s.Session, s.User, strings.Join(s.Same, ", "), visible.Brief(strings.Join(s.Calls, ", "), 90)}
		})
	})
}

func closeIncidentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "close ID...", Short: "Close incidents, and resolve them at the alert receivers", Args: cobra.MinimumNArgs(1)}
	falseAlarm := cmd.Flags().Bool("false-alarm", false, "also restore what was revoked, and print an exception for your rules")
	note := cmd.Flags().String("note", "", "for the audit log")
	return withService(cmd, func(in invocation) (err error) {
		for _, id := range in.args {
			if failure := closeIncident(in, id, *falseAlarm, *note); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", visible.Line(id), failure))
			}
		}
		return err
	})
}

func closeIncident(in invocation, id string, falseAlarm bool, note string) error {
	var closure record.Closure
	body := map[string]any{"false_alarm": falseAlarm, "note": note}
	if err := in.Do(in.ctx, http.MethodPost, "/v1/incidents/"+url.PathEscape(id)+"/close", body, &closure); err != nil {
		return err
	}
	if in.asJSON || !falseAlarm {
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
}
