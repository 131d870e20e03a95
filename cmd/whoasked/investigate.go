package main

import (
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/store"
)

const (
	catchUpTimeout = 3 * time.Second
	tableRows      = 50
)

// storedList is a command that lists what is in ClickHouse, oldest first.
func storedList[T any](cmd *cobra.Command, path, header string, row func(T) []string, feed *follower) *cobra.Command {
	query := filterFlags(cmd, "agent", "session", "user", "since", "until", "target", "origin", "digest", "type", "rule", "severity", "incident",
		"tool", "verdict", "fate", "text")
	limit := cmd.Flags().Uint("limit", 0, "only the newest N (default: 50 in a table, all with --json)")
	return withService(cmd, func(in invocation) error {
		if feed != nil && feed.asked() {
			return feed.run(in, query())
		}
		in.catchUp()
		if *limit == 0 && in.asJSON {
			return remote.Each(in.ctx, in.Service, path, query(), func(item T) error { return printJSON(in.out, item) })
		}
		if *limit == 0 {
			*limit = tableRows
		}
		newest := query()
		newest.Set("order", "newest")
		items, more, err := remote.List[T](in.ctx, in.Service, path, newest, int(*limit))
		if err != nil {
			return err
		}
		if slices.Reverse(items); more {
			defer fmt.Fprintf(cmd.ErrOrStderr(), "These are the newest %d. Raise --limit, or filter, to see others.\n", len(items))
		}
		return printList(in.out, in.asJSON, items, "Nothing matches.", header, row)
	})
}

func eventsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "List what is stored"}
	feed := &follower{}
	feed.addFlags(cmd)
	return storedList(cmd, "/v1/events", "RECEIVED AGENT SESSION TYPE VERDICT FATE WHAT", eventRow, feed)
}

func eventRow(r record.Record) []string {
	var ruling string
	if r.Verdict != nil {
		ruling = string(report.Ruling(r.Verdict))
	}
	return []string{report.Arrival(r.Received, r.Time), r.Agent, r.Session, string(r.Type), ruling, string(r.Fate), report.Gist(&r, 70)}
}

func findingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "findings", Short: "List findings"}
	return storedList(cmd, "/v1/findings", "RECEIVED SEVERITY RULE AGENT SESSION FATE SUMMARY", func(f store.Finding) []string {
		at := report.Arrival(f.Received, f.Time)
		return []string{at, string(f.Severity), f.Rule, f.Agent, f.Session, string(f.Fate), visible.Brief(f.Summary, 90)}
	}, nil)
}

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "explain SESSION", Short: "Show a session as a timeline, with who asked for each action", Args: needs("session")}
	query := filterFlags(cmd, "agent")
	return withService(cmd, func(in invocation) error {
		sessions, err := storedSessions(in, query())
		for i, records := range sessions {
			if in.asJSON {
				err = printList(in.out, true, records, "", "", nil)
				continue
			}
			if i > 0 {
				fmt.Fprintln(in.out)
			}
			report.Timeline(in.out, records)
		}
		return err
	})
}

// storedSessions returns the records of the session that the command names, for each agent that has one of that name.
func storedSessions(in invocation, query url.Values) (sessions [][]record.Record, err error) {
	in.catchUp()
	query.Set("session", in.args[0])
	err = remote.Each(in.ctx, in.Service, "/v1/events", query, func(r record.Record) error {
		i := slices.IndexFunc(sessions, func(s []record.Record) bool { return s[0].Agent == r.Agent || r.Agent == "" })
		if i < 0 {
			i, sessions = len(sessions), append(sessions, nil)
		}
		sessions[i] = append(sessions[i], r)
		return nil
	})
	if err == nil && len(sessions) == 0 {
		err = fmt.Errorf("nothing is stored for session %q; 'whoasked events' lists what is", in.args[0])
	}
	return sessions, err
}
