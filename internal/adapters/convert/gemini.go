package convert

import "strings"

// Gemini reads the prompts of Gemini CLI.
var Gemini = Agent{
	Name: "gemini",
	split: func(text string) (typed, inserted, kind string) {
		typed, inserted, _ = strings.Cut(text, "--- Content from referenced files ---")
		return typed, inserted, KindDocument
	},
}
