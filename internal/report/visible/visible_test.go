package visible

import (
	"encoding/json"
	"strings"
	"testing"
)

const hostile = "a\x1b[2J\r\nb\u202ec\u200bd\U000e0041e\u009b\ufe0f שלום"

func TestLineSpellsOutWhatHides(t *testing.T) {
	want := `a\u{1B}[2J\u{D}\nb\u{202E}c\u{200B}d\u{E0041}e\u{9B}\u{FE0F} שלום`
	if got := Line(hostile); got != want {
		t.Errorf("got %s", got)
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	encoded, _ := json.Marshal(hostile)
	escaped := JSON(encoded)
	var back string
	if err := json.Unmarshal(escaped, &back); err != nil || back != hostile || strings.ContainsFunc(string(escaped), hides) {
		t.Errorf("got %s, %v", escaped, err)
	}
}
