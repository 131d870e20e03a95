package convert

import (
	"regexp"
	"strings"
)

// OpenCode reads the prompts of OpenCode.
var OpenCode = Agent{
	Name: "opencode", folder: ".config/opencode", folderVariable: "OPENCODE_CONFIG_DIR",
	split: func(text string) (typed, inserted, kind string) {
		// `opencode run` puts its argument in quotes, and what is quoted asks for nothing.
		if whollyQuoted.MatchString(text) {
			text = strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`)
		}
		return text, "", KindClient
	},
}

var whollyQuoted = regexp.MustCompile(`^"(\\"|[^"])*"$`)
