package config

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestAnEntryThatIsPastedChangesOnlyTheProfile(t *testing.T) {
	const before = `
  - {name: "support-*", capture: metadata, requester: untrusted, approvals: {ttl: 2d}, allow_observe: false, silence: 3d,
     ceiling: [{effect: read}, {tool: "send_*", targets: ["*@example.com", "a: b"]}, {tool: pay, targets: []}]}
  - {name: "*", ceiling: []}`
	load := func(agents string) *Config {
		file := filepath.Join(t.TempDir(), "whoasked.yaml")
		if err := os.WriteFile(file, []byte("agents:"+agents), 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(file)
		if err != nil {
			t.Fatal(err, agents)
		}
		return loaded
	}
	for _, name := range []string{"support-1", "007", "null"} {
		changed, entry, err := load(before).WithProfile(name, Strict)
		want := load(before).For(name)
		want.Profile = Strict
		if pasted := load("\n  - " + entry + before).For(name); err != nil || !reflect.DeepEqual(pasted, want) || !reflect.DeepEqual(changed.For(name), want) {
			t.Errorf("%s gave %+v, %v", entry, pasted, err)
		}
	}
}
