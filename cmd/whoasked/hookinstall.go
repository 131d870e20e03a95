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

// setup is one run of install or uninstall.
type setup struct {
	*hook.Program
	cmd     *cobra.Command
	ctx     context.Context
	file    string
	managed bool
	// staged says that the file is for other machines.
	staged bool
}

func (s setup) say(format string, args ...any) {
	fmt.Fprintln(s.cmd.OutOrStdout(), visible.Line(fmt.Sprintf(format, args...)))
}

// under puts a system file into a folder that stands for the root.
func under(root, file string) string {
	if root == "" || file == "" {
		return file
	}
	return filepath.Join(root, file[len(filepath.VolumeName(file)):])
}

// withSettings gives a command an agent as its argument, and that agent's settings file.
func withSettings(cmd *cobra.Command, run func(setup) error) *cobra.Command {
	named := cmd.Flags().String("settings", "", "the settings file, such as a project's (default: the user's own)")
	managed := cmd.Flags().Bool("managed", false, "use the administrator's settings, which hold for all users and outrank a repository's")
	root := cmd.Flags().String("root", "", "with --managed: only write the file, under this `folder`, for a device manager to ship")
	for _, program := range hook.Programs {
		cmd.ValidArgs = append(cmd.ValidArgs, program.Name)
	}
	choices := "of " + strings.Join(cmd.ValidArgs, ", ")
	cmd.Args = needs(choices)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		i := slices.Index(cmd.ValidArgs, args[0])
		if i < 0 {
			return fmt.Errorf("there is no hook for %q; give one %s", args[0], choices)
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), enrolTimeout)
		defer cancel()
		s := setup{Program: hook.Programs[i], cmd: cmd, ctx: ctx, managed: *managed, staged: *root != ""}
		switch {
		case s.staged && !s.managed:
			return errors.New("--root needs --managed")
		case s.managed && s.ManagedFile() == "":
			return fmt.Errorf("whoasked knows no managed settings of %s; install the hook for each user", s.Name)
		case s.managed:
			s.file = under(*root, s.ManagedFile())
		default:
			_, err = os.UserHomeDir()
			s.file = s.SettingsFile()
		}
		if err == nil {
			s.file, err = filepath.Abs(cmp.Or(*named, s.file))
		}
		if err != nil {
			return err
		}
		return run(s)
	}
	return cmd
}

func installCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "install AGENT", Short: "Add the hook to an agent's settings, and give it a token"}
	flags := hookFlags(cmd, 2*time.Minute)
	program := cmd.Flags().String("program", "", "the `path` under which the hook calls whoasked (default: this program's)")
	starts := cmd.Flags().Bool("autostart", true, "have a service in your home folder start by itself")
	config := cmd.Flags().String("config", "", "the configuration `file` of the service that starts by itself")
	return withSettings(cmd, func(s setup) error {
		options := flags()
		options.Managed = s.managed
		executable, err := lastingExecutable()
		if err == nil && options.Data != "" {
			options.Data, err = filepath.Abs(options.Data)
		}
		if executable = cmp.Or(*program, executable); err != nil {
			return err
		}
		if s.staged {
			if err = s.Install(s.file, executable, options); err == nil {
				s.say("Wrote %s. Ship that folder's files to %s, and whoasked as %s.", s.file, filepath.Dir(s.ManagedFile()), executable)
			}
			return err
		}
		credential, err := s.enrol(options.Data)
		if err == nil {
			options, err = s.add(executable, options)
		}
		if err != nil {
			return err
		}
		onTrial, _ := s.Record(s.ctx, hook.Added, s.file, version(), options) // or else the hook sends it, once there is a service
		running := credential.Token != ""
		if running {
			s.say("Events are recorded as agent %s, whose token is in %s.", credential.Agent, enrol.File(s.Name))
		}
		if *starts && !s.managed && credential.Owner == "" {
			running = s.autostart(executable, options.Data, *config, running) || running
		}
		s.advise(options, running, onTrial)
		return nil
	})
}

// enrol returns no credential if a local service is not running. The hook then makes its token itself.
func (s setup) enrol(data string) (enrol.Credential, error) {
	_, signedIn := enrol.FromLogin(s.Name, data)
	if _, err := remote.Find(data); errors.Is(err, remote.ErrNotRunning) && !signedIn {
		return enrol.Credential{}, nil
	}
	credential, err := enrol.Renew(s.ctx, s.Name, data)
	if err != nil {
		return credential, err
	}
	return credential, credential.Save(s.Name)
}

// add returns the options that now hold. A managed hook is left as the only one, since a second would check each call twice.
func (s *setup) add(executable string, options hook.Options) (hook.Options, error) {
	if at, ok := s.InstallationIn(s.ManagedFile()); ok && s.file == s.SettingsFile() {
		s.say("An administrator has put the hook into %s, so your settings need none.", at.File)
		s.file, options.Managed, options.Observe = at.File, true, at.Observe
		return options, nil
	}
	if err := s.Install(s.file, executable, options); err != nil {
		return options, err
	}
	undo := "whoasked hook uninstall " + s.Name
	if s.managed {
		undo += " --managed"
	}
	s.say("Added the hook to %s. It holds for new sessions; '%s' undoes it.", s.file, undo)
	return options, nil
}

func (s setup) advise(options hook.Options, running, onTrial bool) {
	switch {
	case s.managed:
		s.say("Each user needs a token: 'whoasked hook install %s' keeps theirs, or set %s and %s for them.", s.Name, remote.URLVariable, remote.TokenVariable)
	case running:
	default:
		s.say("No service is running. EVERY TOOL CALL IS DENIED until you start 'whoasked serve'.")
	}
	if options.Observe && !onTrial {
		s.say("The hook enforces until the service grants a trial, with 'allow_observe: true' or 'profile: observe'.")
	}
	if onTrial {
		s.say("Nothing is blocked, paged or revoked; 'whoasked findings' shows what would have been.")
	} else {
		s.say("A held call that the agent does not ask you about waits %s in 'whoasked approvals'.", options.Wait)
	}
	if s.Note != "" && !options.Managed {
		s.say("%s", s.Note)
	}
	s.say("'whoasked doctor' checks that the hook can run.")
}

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall AGENT", Short: "Remove the hook from an agent's settings, and its token"}
	return withSettings(cmd, func(s setup) error {
		at, _ := s.InstallationIn(s.file)
		removed, err := s.Uninstall(s.file)
		if err != nil {
			return err
		}
		if !removed {
			s.say("%s has no such hook.", s.file)
			return nil
		}
		if s.say("Removed the hook from %s.", s.file); s.staged {
			return nil
		}
		at.Managed = s.managed
		if _, err := s.Record(s.ctx, hook.Removed, s.file, version(), at.Options); err != nil {
			s.say("This could not be recorded: %s.", err)
		}
		if cmd.Flags().Changed("settings") || s.Installed() { // other settings may share the token
			return nil
		}
		left, err := enrol.Forget(s.ctx, s.Name)
		if left != "" {
			s.say("Its token could not be removed from the service; run 'whoasked token remove %s'.", left)
		}
		s.endAutostart()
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
