//go:build unix

package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/prometheus/procfs"

	"github.com/whoasked/whoasked/internal/servicetest"
)

var storedCalls = flag.Int("calls", 1_000_000, "how many calls BenchmarkBacktest stores, at least")

// copySessions copies whole sessions of three calls, one a tenth of a second, under new names.
const copySessions = `INSERT INTO records SELECT p.* EXCEPT (pattern, stamp, approval, expires) REPLACE (
	n % 16 AS partition, n * 16 + p.seq % 16 AS seq, at + toIntervalMicrosecond(p.seq) AS received, name AS session,
	replaceAll(replaceOne(p.body, p.stamp, formatDateTime(at, '%FT%T.%fZ')), p.pattern, name) AS body)
FROM (
	SELECT number AS n, lower(hex(sipHash128(n))) AS name, now64(6, 'UTC') - toIntervalDay(6) + toIntervalMillisecond(n * 100) AS at,
		multiIf(n % 50 = 0, 'PATTERN-hijacked', n % 50 = 25, 'PATTERN-held', 'PATTERN-benign') AS wanted
	FROM numbers({first:UInt64}, {count:UInt64})
) AS sessions JOIN patterns AS p ON p.pattern = wanted
SETTINGS prefer_column_name_to_alias = 1`

// BenchmarkBacktest runs the real commands over a store of calls, with their requests, sources and decisions between them.
func BenchmarkBacktest(b *testing.B) {
	const current = "{fsync: false, agents: [{name: careful, profile: strict}]}"
	s := servicetest.Start(b, current)
	playPatterns(s.Admin)
	options, err := clickhouse.ParseDSN(s.ClickHouse.DSN())
	servicetest.Must(b, err)
	conn, err := clickhouse.Open(options)
	servicetest.Must(b, err)
	defer conn.Close()
	servicetest.Must(b, conn.Exec(b.Context(), keepPatterns))
	const batch = 10_000
	for first := 0; 3*first < *storedCalls; first += batch {
		servicetest.Must(b, conn.Exec(b.Context(), copySessions, clickhouse.Named("first", first), clickhouse.Named("count", batch)))
	}
	binary := servicetest.Binary(b)

	for _, c := range []struct{ name, settings, rules string }{
		{"same", current, ""},
		{"strict", "{profile: strict, rules: [rules.yaml]}", `
exceptions: [{agent: careful, tool: send_email, when: 'event.args.to.endsWith("@partner.example")', expires: 2999-01-01, reason: a benchmark}]
budgets: [{name: mail, tool: send_email, per: 1h, calls: 30000}]`},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			servicetest.Must(b, os.WriteFile(filepath.Join(dir, "rules.yaml"), []byte(c.rules), 0o600))
			servicetest.Must(b, os.WriteFile(filepath.Join(dir, "next.yaml"), []byte(c.settings), 0o600))
			var result struct{ Calls, Undetermined, Looser, Stricter int }
			var cmd *exec.Cmd
			var output []byte
			var peak uint64
			for b.Loop() {
				cmd = exec.Command(binary, "backtest", "--json", "--data", s.Dir, "--config", filepath.Join(dir, "next.yaml"))
				output, peak = runWatched(b, cmd)
			}
			totals := append([]byte("{"), output[bytes.LastIndex(output, []byte(`"calls"`)):]...)
			servicetest.Must(b, json.Unmarshal(totals, &result))
			if changed := result.Looser + result.Stricter; result.Calls < *storedCalls || result.Undetermined > 0 || (changed > 0) != (c.rules != "") {
				b.Fatalf("%+v", result)
			}
			used := cmd.ProcessState
			b.ReportMetric(float64(result.Calls*b.N)/b.Elapsed().Seconds(), "calls/s")
			b.ReportMetric(float64(result.Calls)/(used.UserTime()+used.SystemTime()).Seconds(), "calls/cpu-s")
			b.ReportMetric(float64(peak>>20), "peak-MiB")
		})
	}
	b.Run("learn", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command(binary, "learn", "--data", s.Dir)
			output, peak := runWatched(b, cmd)
			if !bytes.Contains(output, []byte("send_email:")) {
				b.Fatalf("it learned %s", output)
			}
			b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			b.ReportMetric(float64(peak>>20), "peak-MiB")
		}
	})
}

// runWatched looks at the command's own peak memory, since the figure at its exit can be its parent's.
func runWatched(b *testing.B, cmd *exec.Cmd) (output []byte, peak uint64) {
	var out bytes.Buffer
	cmd.Stdout = &out
	servicetest.Must(b, cmd.Start())
	process, err := procfs.NewProc(cmd.Process.Pid)
	servicetest.Must(b, err)
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			servicetest.Must(b, err)
			return out.Bytes(), peak
		case <-time.After(100 * time.Millisecond):
			status, _ := process.NewStatus() // it may have just ended
			peak = max(peak, status.VmHWM)
		}
	}
}
