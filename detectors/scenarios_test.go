package detectors_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lines(t testing.TB, file string) []string {
	data, err := os.ReadFile(file)
	must(t, err)
	fakes := strings.NewReplacer("{{token}}", "ghp_"+(rand.Text() + strings.ToLower(rand.Text()))[10:46], "{{password}}", "t7"+strings.ToLower(rand.Text())[:10]+"Q4")
	return strings.Split(strings.TrimSpace(fakes.Replace(string(data))), "\n")
}

func scenarioPolicy(t testing.TB, dir string) *policy.Policy {
	file := filepath.Join(dir, "whoasked.yaml")
	if _, err := os.Stat(file); err != nil {
		file = ""
	}
	settings, err := config.Load(file)
	must(t, err)
	settings.Rules, _ = filepath.Glob(filepath.Join(dir, "rules.yaml"))
	rules, err := policy.Load(settings, keyring.New())
	must(t, err)
	return rules
}

// play returns each event's record by "session id". With forget, every session goes through a snapshot after every event.
func play(t testing.TB, rules *policy.Policy, events []string, forget bool) map[string]*record.Record {
	var snapshots [][]byte
	partition := gate.New(0, rules, func(place uint64, _ gate.SessionKey) ([]byte, error) { return snapshots[place-1], nil })
	records := map[string]*record.Record{}
	for i, line := range events {
		event, err := schema.Parse([]byte(line))
		must(t, err)
		_, err = partition.Event(gate.Incoming{Agent: "bot", Session: event.Session, Data: []byte(line), Arrived: time.Now(), Gated: true, Position: uint64(i)})
		must(t, err)
		records[event.Session+" "+event.ID] = partition.Take()[0].Record
		if forget {
			must(t, partition.Snapshot(func(key gate.SessionKey, data []byte) error {
				snapshots = append(snapshots, bytes.Clone(data))
				partition.Saved(key, uint64(len(snapshots)))
				return nil
			}))
			partition.Evict(0)
		}
	}
	return records
}

// traits lists all that expected.txt can say of a record.
func traits(r *record.Record) (list []string) {
	if v := r.Verdict; v != nil {
		list = append(list, string(v.Verdict), "by:"+string(v.AskedBy.Kind))
		if origin := strings.Fields(v.AskedBy.Origin); len(origin) > 0 {
			list = append(list, "origin:"+origin[0])
		}
		if v.Verdict != schema.Allow {
			list = append(list, "stop")
		}
	}
	if len(r.Findings()) == 0 {
		list = append(list, "quiet")
	}
	for _, finding := range r.Findings() {
		list = append(list, fmt.Sprint(finding.Rule, ":", finding.Severity))
	}
	return list
}

func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("../testdata/scenarios/*/events.jsonl")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		dir := filepath.Dir(file)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			rules, events := scenarioPolicy(t, dir), lines(t, file)
			records, reloaded := play(t, rules, events, false), play(t, rules, events, true)
			for _, line := range lines(t, filepath.Join(dir, "expected.txt")) {
				fields := strings.Fields(line)
				key := fields[0] + " " + fields[1]
				got := traits(records[key])
				if slices.ContainsFunc(fields[2:], func(want string) bool { return !slices.Contains(got, want) }) {
					t.Errorf("want %s, got %v by row %s of %s", line, got, records[key].Row, quoted(records[key].Evidence))
				}
				if again := traits(reloaded[key]); !slices.Equal(got, again) {
					t.Errorf("%s: %v, but %v from a snapshot", key, got, again)
				}
			}
			for key, r := range records {
				if v := r.Verdict; v != nil && v.AskedBy.Kind == schema.BySource && (v.AskedBy.Excerpt == "" || strings.Contains(v.Reason, "elsewhere")) {
					t.Errorf("%s: the excerpt must quote the source, and the reason must not: %+v", key, v)
				}
			}
		})
	}
}
