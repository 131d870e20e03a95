package hook

import (
	"bytes"
	_ "embed"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

//go:embed opencode.ts
var openCodePlugin []byte

// OpenCode runs no commands as hooks. Its plugin calls this one, with input in Claude Code's form.
var openCode = &Program{
	Agent: convert.OpenCode, executable: "opencode", Tested: []string{"1", "2"}, oldest: []int{1, 18, 29},
	file: "plugins/whoasked.ts",
	plugin: func(words []string) []byte {
		list, _ := json.Marshal(words, convert.Lenient)
		return bytes.Replace(openCodePlugin, []byte(pluginCommand+"[]"), append([]byte(pluginCommand), list...), 1)
	},
	release:   func(in input) string { return in.Text("version") },
	joinsPipe: true,
	result:    resultText,
	deny:      func(_, reason string) any { return map[string]string{"reason": reason} },
}

// pluginCommand begins the line of a plugin that says how to call the hook.
const pluginCommand = "const command: string[] = "
