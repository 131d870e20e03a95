package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

// BenchmarkTrickle has Claude Code's hook check a call every 1.3 seconds, and adds up the
// processor time of the hook, the service and ClickHouse. A baseline runs at the same time.
func BenchmarkTrickle(b *testing.B) {
	const calls, every = 70, 1300 * time.Millisecond
	var all []*installation
	for _, binary := range builds(b) {
		in, _ := install(b, binary, "")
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
		// This read makes the store insert what it still holds, so that is counted too.
		if stored := st.List[struct{}](in.admin, "/v1/events", "type=action"); i == 0 && len(stored) != calls {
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
			in, stop := install(b, binary, "")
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
