//go:build !windows

package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/remote"
)

func natsCommand() *cobra.Command {
	accounts := &cobra.Command{Use: "accounts", Short: "Print the accounts file for an external NATS server", Args: cobra.NoArgs}
	dir := dataFlag(accounts)
	first := accounts.Flags().Bool("first", false, "leave out the agents, for before any service runs")
	accounts.RunE = func(cmd *cobra.Command, _ []string) error {
		var answer struct {
			Agents map[string]string `json:"agents"`
		}
		if !*first {
			service, err := remote.FindAsPerson(*dir)
			if err == nil {
				err = service.Do(cmd.Context(), http.MethodGet, "/v1/nats/accounts", nil, &answer)
			}
			if err != nil {
				return err
			}
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), embeddednats.ExternalAccounts(answer.Agents))
		return err
	}
	return parent("nats", "Set up an external NATS server", accounts)
}
