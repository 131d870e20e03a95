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
		flags := hookFlags(cmd, 30*time.Second) // within the shortest default timeout of the agents
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			options := flags()
			if options.Observe && !cmd.Flags().Changed("wait") { // its entry in the settings may leave no time to wait
				options.Wait = 0
			}
			return hook.Run(cmd.Context(), program, options, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		commands = append(commands, cmd)
	}
	return parent("hook", "Check the tool calls of Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI or OpenCode", commands...)
}

func hookFlags(cmd *cobra.Command, defaultWait time.Duration) func() hook.Options {
	dir := dataFlag(cmd)
	observe := cmd.Flags().Bool("observe", false, "ask for a trial, which the service grants only under allow_observe")
	wait := cmd.Flags().Duration("wait", defaultWait, "how long a held call waits for an approval")
	return func() hook.Options { return hook.Options{Data: *dir, Observe: *observe, Wait: max(*wait, 0)} }
}
