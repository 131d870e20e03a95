package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/whoasked/whoasked/internal/remote"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

// installation is one build's `serve`, with its embedded servers and default settings.
type installation struct {
	*testing.B
	binary, home, data  string
	service, clickhouse int           // process ids
	commands            time.Duration // the processor time of all that run has run
}

// builds returns this build, and after it the one that WHOASKED_BASELINE names, if any.
func builds(b *testing.B) []string {
	if baseline := os.Getenv("WHOASKED_BASELINE"); baseline != "" {
		return []string{st.Binary(b), baseline}
	}
	return []string{st.Binary(b)}
}

func install(b *testing.B, binary string) (_ *installation, stop func()) {
	in := &installation{B: b, binary: filepath.Join(b.TempDir(), "whoasked"), home: b.TempDir(), data: b.TempDir()}
	// How a program's file was written changes what starting it costs, so each build runs from a copy.
	program, err := os.ReadFile(binary)
	st.Must(b, err)
	st.Must(b, os.WriteFile(in.binary, program, 0o700))
	serve := exec.Command(in.binary, "serve", "--data", in.data, "--http", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
	st.Must(b, serve.Start())
	stop = func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	}
	b.Cleanup(stop)
	st.Eventually(b, "the service to be ready", func() bool {
		_, err := remote.Find(in.data)
		return err == nil
	})
	all, err := procfs.AllProcs()
	st.Must(b, err)
	in.service = serve.Process.Pid
	for _, process := range all {
		if stat, err := process.Stat(); err == nil && stat.PPID == in.service {
			in.clickhouse = process.PID
		}
	}
	return in, stop
}

func (in *installation) run(input string, args ...string) string {
	cmd := exec.Command(in.binary, args...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + in.home}, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		in.Fatalf("%v: %v: %s", args, err, output)
	}
	in.commands += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return string(output)
}

// spent is the processor time so far, in milliseconds.
func (in *installation) spent() map[string]float64 {
	ms := func(d time.Duration) float64 { return d.Seconds() * 1000 }
	return map[string]float64{"command": ms(in.commands), "service": ms(processTime(in.B, in.service)), "clickhouse": ms(processTime(in.B, in.clickhouse))}
}

// residentMiB is the memory of both processes, and the part of it that is not a mapped file.
func (in *installation) residentMiB() (all, private float64) {
	for _, pid := range []int{in.service, in.clickhouse} {
		process, err := procfs.NewProc(pid)
		st.Must(in, err)
		status, err := process.NewStatus()
		st.Must(in, err)
		all, private = all+float64(status.VmRSS>>20), private+float64(status.RssAnon>>20)
	}
	return all, private
}

var buildPrefixes = []string{"", "baseline-"}

// BenchmarkTrickle has Claude Code's hook check a call every 1.3 seconds, and adds up the
// processor time of the hook, the service and ClickHouse. A baseline runs at the same time.
func BenchmarkTrickle(b *testing.B) {
	const calls, every = 70, 1300 * time.Millisecond
	var all []*installation
	for _, binary := range builds(b) {
		in, _ := install(b, binary)
		in.run("", "hook", "install", "claude-code", "--data", in.data)
		in.run(`{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/repo","prompt":"Run the tests"}`, "hook", "claude-code")
		in.run("", "events", "--data", in.data)
		all = append(all, in)
	}
	time.Sleep(10 * time.Second)
	var before []map[string]float64
	for i, in := range all {
		resident, private := in.residentMiB()
		b.ReportMetric(resident, buildPrefixes[i]+"idle-MiB")
		b.ReportMetric(private, buildPrefixes[i]+"idle-private-MiB")
		before = append(before, in.spent())
	}
	turns := time.NewTicker(every / time.Duration(len(all)))
	defer turns.Stop()
	for call := range calls {
		for _, in := range all {
			<-turns.C
			input := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"t%d","tool_name":"Read","tool_input":{"file_path":"/repo/%[1]d.go"}}`, call)
			if output := in.run(input, "hook", "claude-code"); output != "" {
				b.Fatalf("the call was not allowed: %s", output)
			}
		}
	}
	sums := make([]float64, len(all))
	for i, in := range all {
		service, err := remote.Find(in.data)
		st.Must(b, err)
		// This read makes the store insert what it still holds, so that is counted too.
		stored, _, err := remote.List[struct{}](b.Context(), service, "/v1/events", map[string][]string{"type": {"action"}}, 0)
		if st.Must(b, err); i == 0 && len(stored) != calls {
			b.Errorf("%d of %d calls can be read", len(stored), calls)
		}
		for part, after := range in.spent() {
			b.ReportMetric((after-before[i][part])/calls, buildPrefixes[i]+part+"-ms/call")
			sums[i] += after - before[i][part]
		}
	}
	if len(all) > 1 {
		b.ReportMetric(sums[0]/sums[1], "x-baseline")
	}
}

// BenchmarkImport adds up the processor time of `publish`, the service and ClickHouse, until all is stored.
func BenchmarkImport(b *testing.B) {
	seconds := make([][]float64, len(builds(b)))
	var ratios []float64
	for turn := range 3 {
		for i, binary := range builds(b) {
			in, stop := install(b, binary)
			before, sum := in.spent(), 0.0
			in.run("", "publish", "--data", in.data, filepath.Join(corpusDir(), "agentdojo.jsonl.gz"))
			for part, after := range in.spent() {
				sum += (after - before[part]) / 1000
			}
			stop()
			if seconds[i] = append(seconds[i], sum); i > 0 {
				ratios = append(ratios, seconds[0][turn]/sum)
			}
		}
	}
	for i := range seconds {
		b.ReportMetric(median(seconds[i]), buildPrefixes[i]+"processor-s")
	}
	if ratios != nil {
		b.ReportMetric(median(ratios), "x-baseline")
	}
}
