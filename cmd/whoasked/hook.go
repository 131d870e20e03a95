package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/hook"
)

func hookCommand() *cobra.Command {
	commands := []*cobra.Command{installCommand(), uninstallCommand()}
	for _, program := range hook.Programs {
		cmd := &cobra.Command{Use: program.Name, Short: "Answer one hook call of " + program.Name + ", from standard input", Args: cobra.NoArgs}
		options := hookFlags(cmd, 30*time.Second) // within the shortest default timeout of the agents
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			return hook.Run(cmd.Context(), program, options(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		commands = append(commands, cmd)
	}
	return parent("hook", "Check the tool calls of Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI or OpenCode", commands...)
}

func hookFlags(cmd *cobra.Command, defaultWait time.Duration) func() hook.Options {
	dir := dataFlag(cmd)
	observe := cmd.Flags().Bool("observe", false, "record and judge, but never block, page or revoke")
	wait := cmd.Flags().Duration("wait", defaultWait, "how long a held call waits for an approval")
	return func() hook.Options { return hook.Options{Data: *dir, Observe: *observe, Wait: max(*wait, 0)} }
}
