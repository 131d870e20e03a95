package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/visible"
)

func incidentsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "incidents", Short: "List open incidents, or close one"}
	query := filterFlags(cmd, "agent", "session", "since")
	cmd.AddCommand(closeIncidentCommand())
	return withService(cmd, func(in invocation) error {
		open, _, err := remote.List[gate.Incident](in.ctx, in.Service, "/v1/incidents", query(), 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, open, "No incident is open.", "ID OPENED SEVERITY RULE AGENT SESSION FINDINGS", func(i gate.Incident) []string {
			return []string{i.ID, i.Opened.Format(time.DateTime), string(i.Severity), i.Rule, i.Agent, i.Session, strconv.Itoa(i.Findings)}
		})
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
