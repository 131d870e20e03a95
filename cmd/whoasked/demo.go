//go:build !windows

package main

import (
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/cmd/whoasked/internal/demo"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Watch an honest and a hijacked session go through a temporary service", Args: cobra.NoArgs}
	stay := cmd.Flags().Bool("stay", false, "keep the service up, with a call waiting in the console")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		return demo.Run(ctx, demo.Options{Out: cmd.OutOrStdout(), Errors: cmd.ErrOrStderr(), Progress: terminal(cmd), Stay: *stay})
	}
	return cmd
}
