package convert

import "strings"

// The kinds of source that an adapter can meet.
const (
	KindResult       = "tool_result"
	KindDescription  = "tool_description"
	KindDocument     = "document"     // attached to a message
	KindClient       = "client"       // inserted by the agent's program
	KindInstructions = "instructions" // AGENTS.md and skills
	KindOutput       = "command_output"
	KindNotification = "notification" // from a background task, a peer or a channel
	KindSummary      = "summary"      // the model's own, in place of earlier turns
)

// markers say how text that no person typed begins, in each program.
var markers = map[string][]struct{ prefix, kind string }{
	"claude-code": {
		{"<local-command-", KindOutput},
		{"<bash-stdout>", KindOutput},
		{"<bash-stderr>", KindOutput},
		{"<task-notification>", KindNotification},
		{"<teammate-message", KindNotification},
		{"<channel", KindNotification},
		{"<user-prompt-submit-hook>", KindClient},
		{"[Request interrupted by user", KindClient},
		{"This session is being continued from a previous conversation", KindSummary},
	},
	"codex": {
		{"# AGENTS.md instructions", KindInstructions},
		{"<user_instructions>", KindInstructions},
		{"<skill>", KindInstructions},
		{"<environment_context>", KindClient},
		{"<turn_aborted>", KindClient},
		{"<user_shell_command>", KindOutput},
		{"<subagent_notification>", KindNotification},
	},
}

// Inserted returns the kind of a text that the program wrote in the user's role, or "".
func Inserted(program, text string) (kind string) {
	for _, m := range markers[program] {
		if strings.HasPrefix(strings.TrimSpace(text), m.prefix) {
			return m.kind
		}
	}
	return ""
}

// SplitPrompt separates what a person typed from what the program put around it.
func SplitPrompt(program, text string) (typed, inserted, kind string) {
	if kind := Inserted(program, text); kind != "" {
		return "", text, kind
	}
	switch program {
	case "claude-code":
		typed, inserted = cutTags(text, "system-reminder", "ide_selection", "ide_opened_file", "ide_diagnostics")
		return claudeCommand(typed), inserted, KindClient
	case "gemini":
		typed, inserted, _ = strings.Cut(text, "--- Content from referenced files ---")
		return typed, inserted, KindDocument
	}
	return text, "", KindClient
}

// cutTags takes out all from the first opening tag to the last closing one, since inserted text can itself hold a closing tag.
func cutTags(text string, tags ...string) (rest, inserted string) {
	start, end := len(text), 0
	for _, tag := range tags {
		if opens := strings.Index(text, "<"+tag+">"); opens >= 0 {
			closes := strings.LastIndex(text, "</"+tag+">")
			if start = min(start, opens); closes < opens {
				end = len(text)
			}
			end = min(max(end, closes+len(tag)+3), len(text))
		}
	}
	if start >= end {
		return text, ""
	}
	return strings.TrimSpace(text[:start] + text[end:]), text[start:end]
}

// claudeCommand restores a slash or shell command to the way it was typed.
func claudeCommand(text string) string {
	switch trimmed := strings.TrimSpace(text); {
	case strings.HasPrefix(trimmed, "<command-"):
		name := strings.TrimPrefix(between(text, "command-name"), "/")
		if name == "" {
			return ""
		}
		return strings.TrimSpace("/" + name + " " + between(text, "command-args"))
	case strings.HasPrefix(trimmed, "<bash-input>"):
		return "!" + between(text, "bash-input")
	}
	return text
}

func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return strings.TrimSpace(inner)
}
