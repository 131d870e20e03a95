package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/threatmap"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func threatMapCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "threat-map", Short: "Rank the paths from untrusted content to sensitive effects (default: the last 30 days)"}
	filters := filterFlags(cmd, "agent", "since", "until")
	limit := cmd.Flags().Uint("limit", tableRows, "only the first N paths, up to 1000")
	mermaid := cmd.Flags().Bool("mermaid", false, "print a Mermaid flowchart")
	return withService(cmd, func(in invocation) error {
		if *mermaid && in.asJSON {
			return errors.New("choose one of --json and --mermaid")
		}
		in.catchUp()
		query := filters()
		query.Set("limit", fmt.Sprint(*limit))
		var m threatmap.Map
		if err := in.Do(in.ctx, http.MethodGet, "/v1/threat-map?"+query.Encode(), nil, &m); err != nil {
			return err
		}
		if m.Omitted > 0 {
			defer fmt.Fprintf(cmd.ErrOrStderr(), "Left out: %s. Raise --limit, or name an --agent.\n", report.Count(m.Omitted, "path"))
		}
		switch {
		case in.asJSON:
			return printJSON(in.out, m)
		case *mermaid:
			_, err := io.WriteString(in.out, m.Graph.Mermaid())
			return err
		}
		return printPaths(in.out, m.Paths)
	})
}

func printPaths(w io.Writer, paths []threatmap.Path) error {
	err := printList(w, false, paths, "No agent has both read untrusted content and a sensitive tool.",
		"RANK AGENT CONTROLLER ENTRY TOOL EFFECT TARGETS FOLLOWED DIRECTED GUARD APPROVERS", func(p threatmap.Path) []string {
			guard := string(p.Guard)
			if p.Open {
				guard += " (open)"
			}
			return []string{
				strconv.Itoa(p.Rank), p.Agent, visible.Brief(p.Controller, 24), visible.Brief(p.Entry, 32), visible.Brief(p.Tool, 32), string(p.Effect),
				visible.Brief(strings.Join(p.Targets, ", "), 32), fmt.Sprint(p.Followed), fmt.Sprint(p.Directed), guard, strings.Join(p.Approvers, ","),
			}
		})
	// Paths that end at one tool have one fix.
	var advised []string
	for _, p := range paths {
		subject := fmt.Sprintf("%s, %s (%s):", p.Agent, visible.Brief(p.Tool, 80), p.Effect)
		if p.Fix == nil || slices.Contains(advised, subject) {
			continue
		}
		advised = append(advised, subject)
		fmt.Fprintln(w, "\nTo close", subject)
		report.Field(w, 2, "advice", p.Fix.Advice)
		if p.Fix.Setting != "" {
			// It starts at the margin and is not wrapped, so that it can be pasted.
			fmt.Fprintln(w, "\n# If the configuration has agents already, put this entry first among them.")
			fmt.Fprintf(w, "agents:\n  - %s\n", visible.Line(p.Fix.Setting))
		}
	}
	return err
}
