package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/hook"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
)

const enrolTimeout = 20 * time.Second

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
	return parent("hook", "Check the tool calls of Claude Code, Codex, Gemini CLI or Cursor", commands...)
}

func hookFlags(cmd *cobra.Command, defaultWait time.Duration) func() hook.Options {
	dir := dataFlag(cmd)
	observe := cmd.Flags().Bool("observe", false, "record and judge, but never block")
	wait := cmd.Flags().Duration("wait", defaultWait, "how long a held call waits for an approval")
	return func() hook.Options { return hook.Options{Data: *dir, Observe: *observe, Wait: max(*wait, 0)} }
}

// withSettings gives a command an agent as its argument, and that agent's settings file.
func withSettings(cmd *cobra.Command, run func(program *hook.Program, file string, say func(string, ...any)) error) *cobra.Command {
	named := cmd.Flags().String("settings", "", "the settings file, such as a project's (default: the user's own)")
	for _, program := range hook.Programs {
		cmd.ValidArgs = append(cmd.ValidArgs, program.Name)
	}
	choices := "of " + strings.Join(cmd.ValidArgs, ", ")
	cmd.Args = needs(choices)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		i := slices.Index(cmd.ValidArgs, args[0])
		if i < 0 {
			return fmt.Errorf("there is no hook for %q; give one %s", args[0], choices)
		}
		file, err := hook.Programs[i].SettingsFile()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), enrolTimeout)
		defer cancel()
		cmd.SetContext(ctx)
		return run(hook.Programs[i], cmp.Or(*named, file), func(format string, args ...any) {
			fmt.Fprintln(cmd.OutOrStdout(), visible.Line(fmt.Sprintf(format, args...)))
		})
	}
	return cmd
}

func installCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install AGENT", Short: "Add the hook to an agent's settings, and give it a token"}
	flags := hookFlags(cmd, 2*time.Minute)
	return withSettings(cmd, func(program *hook.Program, file string, say func(string, ...any)) error {
		options := flags()
		executable, err := lastingExecutable()
		if err == nil && options.Data != "" {
			options.Data, err = filepath.Abs(options.Data)
		}
		if err != nil {
			return err
		}
		// A local service may start later: the hook then makes its token itself.
		_, absent := remote.Find(options.Data)
		var credential enrol.Credential
		if !errors.Is(absent, remote.ErrNotRunning) {
			if credential, err = enrol.Obtain(cmd.Context(), program.Name, options.Data); err == nil {
				err = credential.Save(program.Name)
			}
		}
		if err == nil {
			err = program.Install(file, executable, options)
		}
		if err != nil {
			return err
		}
		say("Added the hook to %s. It holds for new sessions; 'whoasked hook uninstall %s' undoes it.", file, program.Name)
		switch {
		case absent == nil:
			say("Events are recorded as agent %s, whose token is in %s.", credential.Agent, enrol.File(program.Name))
		case options.Observe:
			say("No service is running. Nothing is recorded until you start 'whoasked serve'.")
		default:
			say("No service is running. EVERY TOOL CALL IS DENIED until you start 'whoasked serve'.")
		}
		if options.Observe {
			say("No call is blocked; 'whoasked findings' shows what would have been.")
		} else {
			say("A held call that the agent does not ask you about waits %s in 'whoasked approvals'.", options.Wait)
		}
		if program.Note != "" {
			say("%s", program.Note)
		}
		return nil
	})
}

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall AGENT", Short: "Remove the hook from an agent's settings, and its token"}
	return withSettings(cmd, func(program *hook.Program, file string, say func(string, ...any)) error {
		removed, err := program.Uninstall(file)
		if err != nil {
			return err
		}
		if !removed {
			say("%s has no such hook.", file)
			return nil
		}
		say("Removed the hook from %s.", file)
		if cmd.Flags().Changed("settings") { // other projects may share the token
			return nil
		}
		left, err := enrol.Forget(cmd.Context(), program.Name)
		if left != "" {
			say("Its token could not be removed from the service; run 'whoasked token remove %s'.", left)
		}
		return err
	})
}

// lastingExecutable prefers this program's name on PATH, which outlives an upgrade where a link's target does not.
func lastingExecutable() (string, error) {
	self, err := os.Executable()
	if onPath, missing := exec.LookPath("whoasked"); missing == nil {
		if target, _ := filepath.EvalSymlinks(onPath); target == self {
			return filepath.Abs(onPath)
		}
	}
	return self, err
}
