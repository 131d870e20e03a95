//go:build agents

package adapters_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/internal/servicetest"
)

type hookInput struct {
	moment
	lengths map[string]int // of the transcripts, in lines
}

func (u user) hookInputs() (all []hookInput) {
	for line := range strings.Lines(u.file("hooks.log")) {
		in := hookInput{lengths: map[string]int{}}
		input, counts, _ := strings.Cut(line, "\t")
		servicetest.Must(u, json.Unmarshal([]byte(input), &in.Hook))
		for _, count := range strings.Fields(counts)[1:] {
			file, number, _ := strings.Cut(count, ":")
			in.lengths[file], _ = strconv.Atoi(number)
		}
		all = append(all, in)
	}
	return all
}

// recording puts the hooks' inputs and the transcripts' lines in the order in which they came.
func (u user) recording(transcripts []string) string {
	var out strings.Builder
	written := map[string]int{}
	catchUp := func(length func(file string) int) {
		for _, path := range transcripts {
			file, _ := filepath.Rel(u.home, path)
			for lines := slices.Collect(strings.Lines(u.file(file))); written[file] < min(len(lines), length(file)); written[file]++ {
				m := moment{File: file}
				if servicetest.Must(u, json.Unmarshal([]byte(lines[written[file]]), &m.Line)); isOfTheSession(m.Line) {
					prune(m.Line)
					out.WriteString(encode(m) + "\n")
				}
			}
		}
	}
	inputs := u.hookInputs()
	for i, in := range inputs {
		if i > 0 && i+1 < len(inputs) && inputs[i-1].Hook["prompt"] != nil && in.Hook["tool_name"] != nil {
			in.lengths = inputs[i+1].lengths // this hook waits for the prompt to be written
		}
		catchUp(func(file string) int { return in.lengths[file] })
		if path, ok := in.Hook["transcript_path"].(string); ok {
			in.Hook["transcript_path"], _ = filepath.Rel(u.home, path)
		}
		out.WriteString(encode(in.moment) + "\n")
	}
	catchUp(func(string) int { return 1 << 30 })
	slug := regexp.MustCompile(`\W`).ReplaceAllString(u.home, "-")
	text := strings.NewReplacer(u.home, "/home/dana", slug, "-home-dana", u.admin.HTTP, "http://127.0.0.1:7480").Replace(out.String())
	text = vendorsWords.ReplaceAllString(text, "$1$2")
	if real, _ := os.UserHomeDir(); strings.Contains(text, real+"/") || strings.Contains(text, os.TempDir()+"/claude") {
		u.Fatalf("the recording names a path of this machine:\n%s", text)
	}
	return text
}

// vendorsWords are Gemini CLI's, around the instructions that it has loaded.
var vendorsWords = regexp.MustCompile(`(session_context\\u003e)\\nThis is the Gemini CLI.*?(\\u003cloaded_context|\\u003c/session_context)`)

// isOfTheSession leaves out the lines that hold a vendor's prompts and tools, and bookkeeping.
func isOfTheSession(line object) bool {
	inner := func(key, field string) string {
		value, _ := line[key].(object)
		text, _ := value[field].(string)
		return text
	}
	switch line["type"] {
	case nil:
		return line["sessionId"] != nil
	case "attachment":
		return line["parentUuid"] == nil || slices.Contains([]string{"file", "instructions", "nested_memory"}, inner("attachment", "type"))
	case "response_item":
		return inner("payload", "role") != "developer"
	case "event_msg":
		return inner("payload", "type") == "item_completed"
	case "user", "assistant", "session_meta", "gemini", "session.start", "user.message", "assistant.message", "tool.execution_complete":
		return true
	}
	return false
}

func prune(value any) {
	switch value := value.(type) {
	case object:
		if value["displayName"] != nil {
			delete(value, "description") // of a tool
		}
		for _, key := range []string{"base_instructions", "rendered", "transformedContent", "usage", "toolTelemetry", "metadata", "internal_chat_message_metadata_passthrough", "git"} {
			delete(value, key)
		}
		for _, inner := range value {
			prune(inner)
		}
	case []any:
		for _, inner := range value {
			prune(inner)
		}
	}
}
