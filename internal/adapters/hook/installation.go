package hook

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"mvdan.cc/sh/v3/shell"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Installation is the hook in one settings file.
type Installation struct {
	File string
	Options
	executable string
	entries    []installedEntry
	// The agent's other settings may turn it off.
	userFile, managedFile string
}

// installedEntry is the hook under one event, with its place in the list of groups and in its group.
type installedEntry struct {
	convert.Object
	event        string
	group, place int
}

// InstallationIn reads the hook from a settings file.
func (p *Program) InstallationIn(file string) (at Installation, found bool) {
	at.File, at.userFile = file, p.SettingsFile()
	words := p.pluginWords(file)
	for event, groups := range readSettings(file).Object("hooks") {
		for i, group := range convert.AsList(groups) {
			entries := convert.AsList(convert.AsObject(group)["hooks"])
			if entries == nil {
				entries = append(entries, group)
			}
			for j, value := range entries {
				if entry := convert.AsObject(value); p.ours().MatchString(entry.Text("command")) {
					at.entries = append(at.entries, installedEntry{entry, event, i, j})
					words, _ = shell.Fields(strings.TrimSuffix(entry.Text("command"), orRefuse("")), nil)
				}
			}
		}
	}
	if len(words) > 0 {
		at.executable, at.Observe = words[0], slices.Contains(words, "--observe")
	}
	if i := slices.Index(words, "--data"); i >= 0 && i+1 < len(words) {
		at.Data = words[i+1]
	}
	return at, len(words) > 0 || len(at.entries) > 0
}

func (p *Program) pluginWords(file string) (words []string) {
	if p.plugin != nil {
		data, _ := os.ReadFile(file)
		_, rest, _ := strings.Cut(string(data), pluginCommand)
		line, _, _ := strings.Cut(rest, "\n")
		_ = json.Unmarshal([]byte(line), &words)
	}
	return words
}

// Installed reports whether the user's or the administrator's settings call this hook.
func (p *Program) Installed() bool {
	_, own := p.InstallationIn(p.SettingsFile())
	_, managed := p.InstallationIn(p.ManagedFile())
	return own || managed
}

// installations is the session that holds an agent's records of installing and uninstalling. With the kinds, it is queried by name.
const installations = record.HookSession

// The kinds of those records.
const (
	Added   = record.HookInstalled
	Removed = record.HookRemoved
)

// Record reports a change to the hook, and sends all that waits.
// If the service is away, the error says so and the record goes with the hook's next call.
func (p *Program) Record(ctx context.Context, kind, file, release string, options Options) (onTrial bool, err error) {
	host, _ := os.Hostname()
	attrs := map[string]string{
		"hook.mode": "enforce", "hook.scope": "user", "hook.file": file, "hook.version": release,
		"host.name": host, "os.type": runtime.GOOS, "user.name": userName(),
	}
	if options.Observe {
		attrs["hook.mode"] = "observe"
	}
	if options.Managed {
		attrs["hook.scope"] = "managed"
	} else if file != p.SettingsFile() {
		attrs["hook.scope"] = "project"
	}
	r := newRun(p.Name, input{program: p, session: installations}, options, io.Discard)
	_, _ = r.guard.Greet(ctx) // the hook then knows of a trial before its first run
	event := schema.Event{Type: schema.Source, Kind: kind, Origin: "whoasked:hook", Text: kind, Attrs: attrs}
	if err := cmp.Or(r.record(ctx, event), r.away); err != nil {
		return false, err
	}
	return r.guard.OnTrial(), r.outbox.SendAll(ctx, r.service, r.guard.Standing().Agent)
}
