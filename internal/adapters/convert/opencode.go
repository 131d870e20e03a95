package convert

import (
	"regexp"
	"strings"
)

// OpenCode reads the prompts of OpenCode.
var OpenCode = Agent{
	Name: "opencode", folder: ".config/opencode", folderVariable: "OPENCODE_CONFIG_DIR",
	split: func(text string) (typed, inserted, kind string) {
		// `opencode run` puts its argument in quotes, and what is quoted asks for nothing. Piped text and attached files follow it.
		if quoted := quotedArgument.FindStringSubmatch(text); quoted != nil {
			return strings.ReplaceAll(quoted[1], `\"`, `"`), text[len(quoted[0]):], KindDocument
		}
		if files := strings.Index(text, "\n\n<file name="); files >= 0 {
			return text[:files], text[files:], KindDocument
		}
		return text, "", KindClient
	},
}

var quotedArgument = regexp.MustCompile(`^"((?:\\"|[^"])*)"(?:\n|$)`)
