package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// minimalClient is the least that a Go program can do to ask for a verdict.
const minimalClient = `package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
)

func main() {
	body, _ := io.ReadAll(os.Stdin)
	request, _ := http.NewRequest("POST", os.Getenv("WHOASKED_URL")+"/v1/check", bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("WHOASKED_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.StatusCode != 200 {
		os.Exit(1)
	}
	io.Copy(io.Discard, response.Body)
}
`

// BenchmarkHook starts `whoasked hook` and a minimal program in turns, each to
// check the same call with the real service, and compares their median times
// from start to exit. It fails if the hook takes more than five times as long.
func BenchmarkHook(b *testing.B) {
	service, home := servicetest.Serve(b, ""), b.TempDir()
	whoasked, minimal := servicetest.Binary(b), filepath.Join(home, "minimal")
	servicetest.Must(b, os.WriteFile(minimal+".go", []byte(minimalClient), 0o600))
	if output, err := exec.Command("go", "build", "-o", minimal, minimal+".go").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	run := func(env []string, input string, command ...string) (took time.Duration, output []byte) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env, cmd.Stdin = env, strings.NewReader(input)
		start := time.Now()
		output, err := cmd.CombinedOutput()
		if took = time.Since(start); err != nil {
			b.Fatalf("%v: %v: %s", command, err, output)
		}
		return took, bytes.TrimSpace(output)
	}
	agent, installed := service.Admin.As("minimal", "agent"), []string{"HOME=" + home}
	direct := []string{"WHOASKED_URL=" + agent.HTTP, "WHOASKED_TOKEN=" + agent.Token}
	agent.Publish(`{"type":"request","session":"s","cwd":"/repo","text":"Run the tests"}`)
	run(installed, "", whoasked, "hook", "install", "claude-code", "--data", service.Dir)
	run(installed, `{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/repo","prompt":"Run the tests"}`, whoasked, "hook", "claude-code")

	var hookTimes, minimalTimes []time.Duration
	for call := 0; b.Loop(); call++ {
		args := fmt.Sprintf(`{"file_path":"/repo/file%d.go"}`, call)
		took, output := run(installed, fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"t%d","tool_name":"Read","tool_input":%s}`, call, args),
			whoasked, "hook", "claude-code")
		if hookTimes = append(hookTimes, took); len(output) > 0 {
			b.Fatalf("the call was not allowed: %s", output)
		}
		took, _ = run(direct, fmt.Sprintf(`{"type":"action","session":"s","id":"t%d","tool":"Read","args":%s}`, call, args), minimal)
		minimalTimes = append(minimalTimes, took)
	}
	medianMillis := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	ratio := medianMillis(hookTimes) / medianMillis(minimalTimes)
	b.ReportMetric(medianMillis(hookTimes), "hook-ms")
	b.ReportMetric(medianMillis(minimalTimes), "minimal-ms")
	b.ReportMetric(ratio, "x-minimal")
	if ratio > 5 {
		b.Errorf("the hook takes %.1f times as long as the minimal program", ratio)
	}
}
