// Package autostart has the user's own service manager, systemd or launchd, keep a local service running.
package autostart

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// mark tells our file from one of the same name that the user wrote.
const mark = "Written by whoasked hook install"

// Manager is one system's service manager.
type Manager struct {
	// File describes the service.
	File   string
	render func(command []string) string
	// The commands that register the file, start the service now, and undo both.
	enable, start, disable [][]string
}

// For returns the manager of an operating system.
func For(system string) (*Manager, error) {
	home, err := os.UserHomeDir()
	switch {
	case err != nil:
		return nil, err
	case system == "linux":
		config, err := os.UserConfigDir()
		systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
		return &Manager{
			File: filepath.Join(config, "systemd", "user", "whoasked.service"), render: unit,
			enable:  [][]string{systemctl("daemon-reload"), systemctl("enable", "whoasked.service")},
			start:   [][]string{systemctl("start", "whoasked.service")},
			disable: [][]string{systemctl("disable", "--now", "whoasked.service")},
		}, err
	case system == "darwin": // launchd loads the folder's files at each login
		file, domain := filepath.Join(home, "Library", "LaunchAgents", "whoasked.plist"), "gui/"+strconv.Itoa(os.Getuid())
		return &Manager{
			File: file, render: propertyList,
			enable:  [][]string{{"launchctl", "enable", domain + "/whoasked"}},
			start:   [][]string{{"launchctl", "bootstrap", domain, file}},
			disable: [][]string{{"launchctl", "bootout", domain + "/whoasked"}},
		}, nil
	}
	return nil, errors.New("the service does not run on " + system)
}

// Enabled reports whether Enable has been at work.
func (m *Manager) Enabled() bool {
	data, _ := os.ReadFile(m.File)
	return strings.Contains(string(data), mark)
}

// Enable makes the command start at each login and after a failure, and also now if asked. A failure leaves no new file.
func (m *Manager) Enable(ctx context.Context, command []string, now bool) error {
	known := m.Enabled()
	if _, err := os.Lstat(m.File); err == nil && !known {
		return fmt.Errorf("%s is your own, and was left as it is", m.File)
	}
	if err := os.MkdirAll(filepath.Dir(m.File), 0o700); err != nil {
		return err
	}
	err := os.WriteFile(m.File, []byte(m.render(command)), 0o600)
	if err == nil {
		err = run(ctx, m.enable)
	}
	if err != nil && !known {
		_ = os.Remove(m.File)
	}
	if err == nil && now {
		err = m.Start(ctx)
	}
	return err
}

// Start starts a service that is enabled.
func (m *Manager) Start(ctx context.Context) error { return run(ctx, m.start) }

// Disable stops the service if the manager started it, and removes its file even if that fails.
func (m *Manager) Disable(ctx context.Context) error {
	return errors.Join(run(ctx, m.disable), os.Remove(m.File))
}

func run(ctx context.Context, commands [][]string) error {
	for _, command := range commands {
		if output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %s", strings.Join(command, " "), strings.TrimSpace(string(output)+" "+err.Error()))
		}
	}
	return nil
}

func unit(command []string) string {
	var words []string
	for _, word := range command {
		words = append(words, strings.NewReplacer("%", "%%", "$", "$$").Replace(strconv.Quote(word)))
	}
	return "# " + mark + `
[Unit]
Description=whoasked, which checks the calls of coding agents

[Service]
ExecStart=` + strings.Join(words, " ") + `
Restart=on-failure
RestartSec=10
KillMode=mixed

[Install]
WantedBy=default.target
`
}

func propertyList(command []string) string {
	var words strings.Builder
	for _, word := range command {
		words.WriteString("<string>" + html.EscapeString(word) + "</string>")
	}
	return `<?xml version="1.0" encoding="UTF-8"?>
<!-- ` + mark + ` -->
<plist version="1.0">
<dict>
  <key>Label</key><string>whoasked</string>
  <key>ProgramArguments</key><array>` + words.String() + `</array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`
}
