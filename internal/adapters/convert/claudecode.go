package convert

import "strings"

// ClaudeCode reads the prompts of Claude Code.
var ClaudeCode = Agent{
	Name: "claude-code", folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR",
	markers: []marker{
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
	split: func(text string) (typed, inserted, kind string) {
		typed, inserted = cutTags(text, "system-reminder", "ide_selection", "ide_opened_file", "ide_diagnostics")
		return claudeCommand(typed), inserted, KindClient
	},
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
