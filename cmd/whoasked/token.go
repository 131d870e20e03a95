package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/remote"
)

func tokenCommand() *cobra.Command {
	add := &cobra.Command{Use: "add NAME --role ROLE", Short: "Make a token, and print it once", Args: needs("name")}
	role := add.Flags().String("role", "", "agent, viewer, approver or admin")
	agents := add.Flags().StringSlice("agents", nil, "limit an approver to the agents that match these patterns")
	withService(add, func(in invocation) error {
		var made struct {
			Name  string `json:"name"`
			Role  string `json:"role"`
			Token string `json:"token"`
		}
		if err := in.Do(in.ctx, http.MethodPost, "/v1/tokens", map[string]any{"name": in.args[0], "role": *role, "agents": *agents}, &made); err != nil {
			return err
		}
		if !in.asJSON {
			fmt.Fprintf(in.cmd.ErrOrStderr(), "The token of %s %s. It is not shown again.\n", made.Role, made.Name)
		}
		return in.result(made, "%s", made.Token)
	})
	list := withService(&cobra.Command{Use: "list", Short: "List the tokens"}, func(in invocation) error {
		all, _, err := remote.List[tokens.Token](in.ctx, in.Service, "/v1/tokens", url.Values{}, 0)
		if err != nil {
			return err
		}
		return printList(in.out, in.asJSON, all, "No tokens.", "NAME ROLE CREATED AGENTS", func(t tokens.Token) []string {
			return []string{t.Name, string(t.Role), t.Created.Format(time.DateTime), strings.Join(t.Agents, ",")}
		})
	})
	remove := withService(&cobra.Command{Use: "remove NAME", Short: "Remove a token and cut its connections", Args: needs("name")}, func(in invocation) error {
		var removed tokens.Token
		if err := in.Do(in.ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(in.args[0]), nil, &removed); err != nil {
			return err
		}
		return in.result(removed, "Removed the token of %s %s.", removed.Role, removed.Name)
	})
	return parent("token", "Manage the tokens of agents and people", add, list, remove)
}
