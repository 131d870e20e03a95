package codemode

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestCalls(t *testing.T) {
	for program, want := range map[string]string{
		`text((await tools.exec_command({"cmd":"ls", yield_time_ms: 1_000, tty: true})).output)`:           `exec_command {"cmd":"ls","tty":true,"yield_time_ms":1000}`,
		`await Promise.all([tools.a({x: 'it\'s\n\x41\u{42}\ud83d\ude00'}), tools["b"]()])`:                 `a {"x":"it's\nAB😀"}; b null`,
		"const dir = 'src', cmd = `ls ${dir}` + ' -l'; await tools.run({cmd}); return 1":                   `run {"cmd":"ls src -l"}`,
		"const patch = `*** Begin Patch\n`; const p = {a: [1]}; tools.apply_patch(patch); tools.b({...p})": `apply_patch "*** Begin Patch\n"; b {"a":[1]}`,
		"for (const f of files) await tools.run({cmd: `rm ${f}`})":                                         `run? {"cmd":"rm ${computed}"}`,
		`let cmd = "ls"; cmd = "rm x"; tools.run({cmd})`:                                                   `run? {"cmd":"${computed}"}`,
		`const args = {cmd: "ls"}; args.cmd = "rm x"; tools.run(args)`:                                     `run? "${computed}"`,
		`const c = "ls"; { const c = "pwd"; tools.run({c}) } tools.run({c})`:                               `run {"c":"pwd"}; run {"c":"ls"}`,
		`tools.outer({text: await tools.inner({})})`:                                                       `inner {}; outer? {"text":"${computed}"}`,
		"// tools.run({cmd: 'rm'})\ntext('tools.run({})')":                                                 ``,
		`const {run} = tools; run({cmd: "ls"})`:                                                            `incomplete`,
		`tools[name]({})`:                                                                                  `incomplete`,
		`eval("too" + "ls.run({})")`:                                                                       `incomplete`,
		`tools.run({`:                                                                                      `incomplete`,
		strings.Repeat("(", 100_000):                                                                       `incomplete`,
	} {
		calls, complete := Calls(program)
		var got []string
		for _, call := range calls {
			input, _ := json.Marshal(call.Input)
			got = append(got, call.Tool+map[bool]string{false: "?"}[call.Exact]+" "+string(input))
		}
		if !complete {
			got = append(got, "incomplete")
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%.100s\n got %s\nwant %s", program, got, want)
		}
	}
}

func TestVariablesThatDoubleStaySmall(t *testing.T) {
	program := `const v0 = "0123456789";`
	for i := range 60 {
		program += fmt.Sprintf("const v%d = v%d + v%d;", i+1, i, i)
	}
	if calls, _ := Calls(program + "tools.run(v60)"); len(calls) != 1 || calls[0].Exact {
		t.Errorf("got %d calls, or an exact one", len(calls))
	}
}
