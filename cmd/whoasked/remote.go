package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// invocation is one run of a command that talks to the service.
type invocation struct {
	remote.Service
	ctx    context.Context
	cmd    *cobra.Command
	args   []string
	out    io.Writer
	asJSON bool
}

func dataFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("data", "", "the service's data folder (default: WHOASKED_URL and WHOASKED_TOKEN, or ~/.whoasked)")
}

// withService gives a command --data and --json, and finds the service before it runs.
func withService(cmd *cobra.Command, run func(invocation) error) *cobra.Command {
	dir, asJSON := dataFlag(cmd), jsonFlag(cmd)
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		service, err := remote.FindAsPerson(*dir)
		if err != nil {
			return err
		}
		return run(invocation{service, cmd.Context(), cmd, args, cmd.OutOrStdout(), *asJSON})
	}
	return cmd
}

// needs demands exactly one argument, and says which.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" {
			return fmt.Errorf("give exactly one %s; see '%s --help'", what, cmd.CommandPath())
		}
		return nil
	}
}

// result prints value as JSON, or else one sentence.
func (in invocation) result(value any, format string, args ...any) error {
	if in.asJSON {
		return printJSON(in.out, value)
	}
	_, err := fmt.Fprintln(in.out, visible.Line(fmt.Sprintf(format, args...)))
	return err
}

// catchUp lets a command see what was acknowledged just before it, unless the store is far behind.
func (in invocation) catchUp() {
	ctx, cancel := context.WithTimeout(in.ctx, catchUpTimeout)
	defer cancel()
	if err := in.Do(ctx, http.MethodPost, "/v1/sync", nil, nil); err != nil && ctx.Err() != nil {
		fmt.Fprintln(in.cmd.ErrOrStderr(), "The store is behind, so the newest records may be missing.")
	}
}

var filterHelp = map[string]string{
	"agent":    "only this agent",
	"session":  "only this session",
	"user":     "only this user's sessions",
	"since":    "only from this time on: RFC 3339, a date, or a time ago such as 24h",
	"until":    "only before this time",
	"target":   "only calls with this recipient, host, account or path; a domain covers its subdomains",
	"tool":     "only this tool",
	"verdict":  "only calls ruled allow, hold or deny",
	"fate":     "only calls of which this became: ran, approved, waiting, stopped, ran-anyway, ran-unchecked or would-have-been-stopped",
	"text":     "only records with all of these words",
	"origin":   "only sources with this origin, and the calls that they asked for",
	"digest":   "only sources with this digest, and the calls that they asked for",
	"type":     "only this type of record",
	"rule":     "only this rule",
	"severity": "only this severity and above",
	"incident": "only this incident",
}

// filterFlags adds flags that become a list's query.
func filterFlags(cmd *cobra.Command, names ...string) func() url.Values {
	for _, name := range names {
		cmd.Flags().String(name, "", filterHelp[name])
	}
	return func() url.Values {
		query := url.Values{}
		for _, name := range names {
			if value, _ := cmd.Flags().GetString(name); value != "" {
				query.Set(name, value)
			}
		}
		return query
	}
}
