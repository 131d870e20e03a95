package main

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
)

func agentsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "agents", Short: "List the agents that have a token, and when each was last seen"}
	return withService(cmd, func(in invocation) error {
		var agents []record.Coverage
		if err := remote.Each(in.ctx, in.Service, "/v1/agents", url.Values{}, func(a record.Coverage) error {
			agents = append(agents, a)
			return nil
		}); err != nil {
			return err
		}
		const none = "No agent has a token. 'whoasked hook install' or 'whoasked token add NAME --role agent' makes one."
		return printList(in.out, in.asJSON, agents, none, "AGENT OWNER KIND PROFILE SEEN HOOKS STATE", func(a record.Coverage) []string {
			seen := "never"
			if a.LastSeen != nil {
				seen = humanize.Time(*a.LastSeen)
			}
			kind := visible.Brief(strings.TrimSpace(a.Kind+" "+a.Version), 40)
			return []string{a.Name, cmp.Or(a.Owner, "-"), cmp.Or(kind, "-"), a.Profile, seen, cmp.Or(a.Hooks, "-"), a.State}
		})
	})
}
