package bench

import (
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

// installation is one build's `serve`, as a process of its own.
type installation struct {
	*testing.B
	binary, home, data  string
	admin               st.Caller
	service, clickhouse int           // process ids; clickhouse is 0 unless it is embedded
	commands            time.Duration // the processor time of all that run has run
}

// builds returns this build, and after it the one that WHOASKED_BASELINE names, if any.
func builds(b *testing.B) []string {
	if baseline := os.Getenv("WHOASKED_BASELINE"); baseline != "" {
		return []string{st.Binary(b), baseline}
	}
	return []string{st.Binary(b)}
}

func install(b *testing.B, binary, yaml string) (_ *installation, stop func()) {
	in := &installation{B: b, binary: filepath.Join(b.TempDir(), "whoasked"), home: b.TempDir(), data: b.TempDir()}
	// How a program's file was written changes what starting it costs, so each build runs from a copy.
	program, err := os.ReadFile(binary)
	st.Must(b, err)
	st.Must(b, os.WriteFile(in.binary, program, 0o700))
	config := filepath.Join(in.home, "whoasked.yaml")
	st.Must(b, os.WriteFile(config, []byte(yaml), 0o600))
	serve := exec.Command(in.binary, "serve", "--config", config, "--data", in.data, "--http", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
	st.Must(b, serve.Start())
	stop = func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	}
	b.Cleanup(stop)
	st.Eventually(b, "the service to be ready", func() bool {
		service, err := remote.Find(in.data)
		in.admin = st.Caller{Service: service, T: b}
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
