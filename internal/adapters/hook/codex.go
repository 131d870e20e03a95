package hook

import (
	"time"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

var codex = &Program{
	Agent:  convert.Codex,
	Note:   "Codex skips new hooks until you trust them: type /hooks in Codex.",
	events: []hookEvent{{"UserPromptSubmit", prompted}, {"PreToolUse", beforeTool}, {"PostToolUse", afterTool}, {"Stop", answered}},
	folder: ".codex", folderVariable: "CODEX_HOME", file: "hooks.json",
	entry:  groupedEntry(time.Second),
	result: resultText,
	deny:   permission("deny"),
}
