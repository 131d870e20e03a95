package convert

// Codex reads the prompts of Codex.
var Codex = Agent{
	Name: "codex",
	markers: []marker{
		{"# AGENTS.md instructions", KindInstructions},
		{"<user_instructions>", KindInstructions},
		{"<skill>", KindInstructions},
		{"<environment_context>", KindClient},
		{"<turn_aborted>", KindClient},
		{"<user_shell_command>", KindOutput},
		{"<subagent_notification>", KindNotification},
	},
}
