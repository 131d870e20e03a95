package shell

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func TestParseListsTheCommandsOfAnyShell(t *testing.T) {
	for script, want := range map[string]string{
		`A=1 B="x y" go test ./... | tee out > log`:         `[A=1 B=x y] [go test ./...]; [] [tee out] > [log]`,
		"git commit -m \"$(cat <<'END'\nrm -rf /\nEND\n)\"": "[] [git commit -m rm -rf /\n]; [] [cat]",
		`A=1 export B=2`:             `[A=1 B=2] []`,
		`D=$(mktemp -d); rm -r "$D"`: `[D=$TMPDIR/new] []; [] [mktemp -d]; [] [rm -r $TMPDIR/new]`,
		`Remove-Item -Recurse C:\Users\a; $x = Get-Date > $null`:                 `[] [Remove-Item -Recurse C:\Users\a]; [] [Get-Date]`,
		`foreach ($f in ls) { del "$env:USERPROFILE\a b" }`:                      `[] [foreach $(…)]; [] [$f in ls]; [] [del ~\a b]`,
		"Set-Content a.txt @'\nIt's here\n'@ # note; rm x\nGet-Item \"$(rm y)\"": "[] [Set-Content a.txt \nIt's here]; [] [rm y]; [] [Get-Item $(rm y)]",
	} {
		commands, err := Parse(script)
		var got []string
		for _, c := range commands {
			if got = append(got, fmt.Sprint(c.Settings, c.Args)); c.Writes != nil {
				got[len(got)-1] += fmt.Sprint(" > ", c.Writes)
			}
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, %v", script, strings.Join(got, "; "), err)
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	for _, script := range []string{`ls "`, strings.Repeat("(", 100_000), strings.Repeat("a ", 100_000)} {
		if _, err := Parse(script); err == nil {
			t.Errorf("%.20s was read", script)
		}
	}
}

func TestDeepNestingIsRefusedHoweverItIsClosed(t *testing.T) {
	opened, closed := strings.Repeat("(", 60_000), strings.Repeat(")", 60_000)
	for _, script := range []string{opened, opened + closed, "echo '" + closed + "'; " + opened} {
		if _, err := Parse(script); err == nil || !strings.Contains(err.Error(), "nests too deeply") {
			t.Errorf("%.20s…: %v", script, err)
		}
	}
}

// deep has ways to make a parser recurse, which one repeats.
var deep = []string{"(", "(: ')';", "if ", "while ", "{ ", "echo $(", "a&&", "a|", "$((1+", "${a:-", "f() "}

func TestDeepNestingIsRefusedWhateverNests(t *testing.T) {
	for _, level := range deep {
		if _, err := Parse(strings.Repeat(level, 100_000/len(level)) + "a"); !errors.Is(err, errTooDeep) {
			t.Errorf("%q: %v", level, err)
		}
	}
	if commands, err := Parse(strings.Repeat("(a; if b; then ", 50) + "c" + strings.Repeat("; fi)", 50)); len(commands) != 101 {
		t.Errorf("a hundred levels have %d commands: %v", len(commands), err)
	}
}

// BenchmarkHostileScript reads a script of 12 KB and one of ten times that.
func BenchmarkHostileScript(b *testing.B) {
	for i, level := range append(deep, "#\n)") {
		for _, size := range []int{12 << 10, 120 << 10} {
			b.Run(fmt.Sprintf("%d/%dKB", i, size>>10), func(b *testing.B) {
				script := strings.Repeat(level, size/len(level)) + "a"
				for b.Loop() {
					_, _ = Parse(script)
				}
				var memory runtime.MemStats
				_, _ = Parse(script)
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.StackInuse>>20), "stack-MiB")
			})
		}
	}
}
