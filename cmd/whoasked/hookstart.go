package main

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/whoasked/whoasked/internal/adapters/enrol/autostart"
	"github.com/whoasked/whoasked/internal/adapters/hook"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/remote"
)

// autostart reports whether it has started the service. One outside the user's home is somebody else's to start.
func (s setup) autostart(executable, data, configFile string, running bool) (started bool) {
	home, _ := os.UserHomeDir()
	inHome, err := filepath.Rel(home, cmp.Or(data, remote.DefaultDir()))
	if data == "" && os.Getenv(remote.URLVariable) != "" || err != nil || !filepath.IsLocal(inHome) {
		return false
	}
	manager, err := autostart.For(runtime.GOOS)
	if err == nil && manager.Enabled() && configFile == "" { // it may have a configuration from an earlier install
		return !running && manager.Start(s.ctx) == nil
	}
	command, with := []string{executable, "serve", "--data", filepath.Join(home, inHome)}, "the default configuration (install with --config FILE for another)"
	if err == nil && configFile != "" {
		if _, err = config.Load(configFile); err == nil {
			with, err = filepath.Abs(configFile)
			command = append(command, "--config", with)
		}
	}
	if err == nil {
		err = manager.Enable(s.ctx, command, !running)
	}
	switch {
	case err != nil:
		s.say("The service will not start by itself: %s.", err)
	case running:
		s.say("From your next login the service starts by itself, with %s. See %s.", with, manager.File)
	default:
		s.say("The service is starting, and will at each login, with %s. See %s.", with, manager.File)
	}
	return err == nil && !running
}

// endAutostart undoes that when the last hook has gone.
func (s setup) endAutostart() {
	manager, err := autostart.For(runtime.GOOS)
	if err != nil || !manager.Enabled() || slices.ContainsFunc(hook.Programs, (*hook.Program).Installed) {
		return
	}
	if err := manager.Disable(s.ctx); err != nil {
		s.say("The service may still be running: %s.", err)
	}
	s.say("The service no longer starts by itself. Its data is kept.")
}
