package autostart

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var command = []string{"/opt/my tools/whoasked", "serve", "--data", `/home/a&b/<100%> "$x"`}

func TestPathsStayText(t *testing.T) {
	if want := `ExecStart="/opt/my tools/whoasked" "serve" "--data" "/home/a&b/<100%%> \"$$x\""` + "\n"; !strings.Contains(unit(command), want) {
		t.Errorf("the unit is %s", unit(command))
	}
	var list struct {
		Words []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(propertyList(command)), &list); err != nil || !slices.Equal(list.Words, command) {
		t.Errorf("the property list has %q, %v", list.Words, err)
	}
}

func TestTheUsersOwnServiceIsLeftAlone(t *testing.T) {
	m := &Manager{File: filepath.Join(t.TempDir(), "whoasked.service"), render: unit}
	_ = os.WriteFile(m.File, []byte("[Service]"), 0o600)
	err := m.Enable(t.Context(), command, true)
	if data, _ := os.ReadFile(m.File); err == nil || m.Enabled() || string(data) != "[Service]" {
		t.Errorf("got %v and %s", err, data)
	}
}
