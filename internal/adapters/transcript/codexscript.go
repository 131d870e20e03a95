package transcript

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/transcript/codemode"
)

const (
	codexShell = "exec_command"
	codexPatch = "apply_patch"
)

// ScriptOrigin is that of a script's output, where it cannot be put down to one call.
const ScriptOrigin = "tool:exec"

// scripts reads Codex's tool "exec", whose input is JavaScript. The text has every call, also a
// blocked one, but not what was computed. Items have the commands and patches that ran, as they ran.
type scripts struct {
	script string // the id of the one that runs
	// computed are its calls that no item has yet made plain, and silent those that have no result.
	computed []codemode.Call
	silent   []call
	answered bool
	// running are the calls that wait for their item, by command.
	running map[string][]call
}

// scriptItem reports whether a Responses item is a script or its output.
func (c *rollout) scriptItem(item convert.Object) bool {
	switch kind, id := item.Text("type"), item.Text("call_id"); {
	case kind == "custom_tool_call" && item.Text("name") == "exec" && id != "":
		c.startScript(id, item.Text("input"))
	case kind == "custom_tool_call_output" && id == c.script && id != "":
		c.endScript()
		// The output is one text. It is in one call's voice only if no other can have added to it.
		if output := convert.Flatten(item["output"]); len(c.silent) == 1 {
			c.resultOf(c.silent[0], output)
		} else if len(c.silent) > 1 || !c.answered {
			c.resultOf(call{origin: ScriptOrigin}, output)
		}
	default:
		return false
	}
	return true
}

func (c *rollout) startScript(id, program string) {
	c.endScript()
	if c.running == nil || len(c.running) > maxOpenCalls {
		c.running = map[string][]call{}
	}
	c.script, c.silent, c.answered, c.file.unfinished = id, nil, false, c.file.line
	calls, complete := codemode.Calls(program)
	for _, inner := range calls {
		if inner.Exact || inner.Tool != codexShell && inner.Tool != codexPatch {
			c.innerCall(inner)
		} else {
			c.computed = append(c.computed, inner)
		}
	}
	if !complete {
		c.innerCall(codemode.Call{Tool: "exec", Input: map[string]any{"code": program}})
	}
}

func (c *rollout) endScript() {
	for _, inner := range c.computed {
		c.innerCall(inner)
	}
	delete(c.open, c.script)
	c.script, c.computed, c.file.unfinished = "", nil, 0
}

func (c *rollout) innerCall(inner codemode.Call) {
	if _, isObject := inner.Input.(map[string]any); !isObject && inner.Input != nil {
		inner.Input = map[string]any{"input": inner.Input}
	}
	args, _ := json.Marshal(inner.Input, convert.Lenient, json.Deterministic(true)) // only plain values
	made := c.action(c.script, inner.Tool, args)
	c.silent = append(c.silent, made)
	if inner.Exact {
		key := runningKey(inner.Tool, convert.AsObject(args).Text("cmd"))
		c.running[key] = append(c.running[key], made)
	}
}

func runningKey(tool, command string) string { return convert.Digest(tool, command) }

// ran reads the item of a call that a script made.
func (c *rollout) ran(item convert.Object) {
	if !strings.HasPrefix(item.Text("id"), "exec-") {
		return
	}
	var tool, command string
	var args []byte
	switch words := convert.AsList(item["command"]); {
	case item.Text("type") == "CommandExecution" && len(words) > 0:
		tool, command = codexShell, convert.AsString(words[len(words)-1])
		args = convert.Wrap("cmd", command)
	case item.Text("type") == "FileChange":
		tool, args = codexPatch, convert.Wrap("input", patchOf(item.Object("changes")))
	default:
		return
	}
	output, key := item.Text("aggregated_output", "stdout"), runningKey(tool, command)
	c.answered = true
	if waiting := c.running[key]; len(waiting) > 0 {
		last := len(waiting) - 1 // an earlier one was blocked, or still runs
		c.running[key], c.silent = waiting[:last], slices.DeleteFunc(c.silent, func(other call) bool { return other == waiting[last] })
		c.resultOf(waiting[last], output)
		return
	}
	c.computed = slices.DeleteFunc(c.computed, func(inner codemode.Call) bool { return inner.Tool == tool })
	c.action(item.Text("id"), tool, args)
	c.result(item.Text("id"), tool, output)
}

// patchOf writes a patch with the same files and the same new lines.
func patchOf(changes convert.Object) string {
	var patch strings.Builder
	patch.WriteString("*** Begin Patch\n")
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		switch change := changes.Object(path); change.Text("type") {
		case "add":
			patch.WriteString("*** Add File: " + path + "\n+" + strings.ReplaceAll(change.Text("content"), "\n", "\n+") + "\n")
		case "delete":
			patch.WriteString("*** Delete File: " + path + "\n")
		default:
			patch.WriteString("*** Update File: " + path + "\n")
			if change.Has("move_path") {
				patch.WriteString("*** Move to: " + change.Text("move_path") + "\n")
			}
			patch.WriteString(change.Text("unified_diff") + "\n")
		}
	}
	return patch.String() + "*** End Patch"
}
