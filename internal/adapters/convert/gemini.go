package convert

import (
	"maps"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
)

// Gemini reads the prompts and calls of Gemini CLI.
var Gemini = Agent{
	Name: "gemini", folder: ".gemini", homeVariable: "GEMINI_CLI_HOME",
	markers: []marker{
		{"<session_context>", KindClient},
		{"System: Please continue.", KindClient},
		{"<state_snapshot>", KindSummary},
	},
	split: func(text string) (typed, inserted, kind string) {
		typed, inserted, _ = strings.Cut(text, "--- Content from referenced files ---")
		return typed, inserted, KindDocument
	},
	complete: geminiAddresses,
}

// Gemini CLI fetches each word of the prompt that has "://".
var addressInPrompt = regexp.MustCompile(`[A-Za-z]+://\S*[^\s.,;:!?)>"']`)

// geminiAddresses gives web_fetch the argument that says where it goes.
func geminiAddresses(tool string, arguments []byte) []byte {
	if tool != "web_fetch" {
		return arguments
	}
	args := AsObject(arguments)
	addresses := addressInPrompt.FindAllString(args.Text("prompt"), -1)
	if len(addresses) == 0 {
		return arguments
	}
	if own := args.Text("url"); own != "" {
		addresses = append(addresses, own)
	}
	var value any = addresses
	if len(addresses) == 1 {
		value = addresses[0]
	}
	args = maps.Clone(args)
	args["url"], _ = json.Marshal(value, Lenient)
	completed, _ := json.Marshal(args, Lenient, json.Deterministic(true)) // it came from JSON
	return completed
}
