package convert

import "strings"

// Codex reads the prompts of Codex.
var Codex = Agent{
	Name: "codex", folder: ".codex", folderVariable: "CODEX_HOME",
	markers: []marker{
		{"# AGENTS.md instructions", KindInstructions},
		{"<user_instructions>", KindInstructions},
		{"<skill>", KindInstructions},
		{"<environment_context>", KindClient},
		{"<turn_aborted>", KindClient},
		{"<user_shell_command>", KindOutput},
		{"<subagent_notification>", KindNotification},
	},
	split: func(text string) (typed, inserted, kind string) {
		typed, piped, _ := strings.Cut(text, "\n\n<stdin>\n")
		return typed, strings.TrimSuffix(piped, "</stdin>"), KindDocument
	},
}
