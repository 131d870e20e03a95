// Command whoasked is an audit log and anomaly detector for AI agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/report/visible"
)

// errFound ends a command with status 1: it worked, and has printed what it found.
var errFound = errors.New("something was found")

func main() {
	tuneGC(usualGC)
	runChildIfAsked()
	os.Exit(run())
}

func run() int {
	err := rootCommand().ExecuteContext(context.Background())
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFound):
		return 1
	}
	prefix := "whoasked: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, prefix+visible.Line(line))
		prefix = "  "
	}
	return 2
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "whoasked",
		Short:         "An audit log for AI agents that answers, for each action: who asked for this?",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Start", demoCommand(), serveCommand(), scanCommand(), publishCommand(), tokenCommand(), loginCommand(), logoutCommand())
	group("Connect an agent", hookCommand(), mcpCommand(), proxyCommand(), doctorCommand())
	group("Investigate", eventsCommand(), findingsCommand(), explainCommand(), exportCommand(), threatMapCommand())
	group("Respond", approvalsCommand(), decideCommand("approve"), decideCommand("deny"), revokeCommand(), restoreCommand(), revocationsCommand(), incidentsCommand())
	group("Tune", reportCommand(), learnCommand(), backtestCommand(), allowCommand(), exceptionsCommand())
	group("Check", verifyCommand(), redactCommand(), rulesCommand(), configCommand(), alertsCommand())
	group("Operate", agentsCommand(), eraseCommand(), keysCommand(), natsCommand(), versionCommand())
	return root
}
