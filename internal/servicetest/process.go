package servicetest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
)

// Run runs the real command to its end.
func Run(t testing.TB, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.Command(Binary(t), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// Process is `whoasked serve` as a process of its own, which can be killed.
type Process struct {
	Admin           Caller
	Dir, ConfigFile string
	// Flags are added to those of the next start.
	Flags []string
	// Program, if set, is another build of the command.
	Program string

	cmd    *exec.Cmd
	exited chan struct{}
}

// Serve starts the real command with this YAML configuration.
func Serve(t testing.TB, yaml string) *Process {
	t.Helper()
	p := &Process{}
	p.Dir, p.ConfigFile = Folder(t, yaml)
	p.Start(t)
	return p
}

// Launch starts the process, on the ports that it had before, without waiting until it is ready.
func (p *Process) Launch(t testing.TB) {
	t.Helper()
	_ = os.Remove(filepath.Join(p.Dir, remote.ConnectionFile))
	log, err := os.OpenFile(p.ConfigFile+".log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(t, err)
	defer log.Close()
	if p.Program == "" {
		p.Program = Binary(t)
	}
	cmd := exec.Command(p.Program, "serve", "--data", p.Dir, "--config", p.ConfigFile, "--http", hostOf(p.Admin.HTTP), "--nats-listen", hostOf(p.Admin.NATS))
	cmd.Args = append(cmd.Args, p.Flags...)
	cmd.Stdout, cmd.Stderr = log, log
	Must(t, cmd.Start())
	first, exited := p.cmd == nil, make(chan struct{})
	p.cmd, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	if first {
		t.Cleanup(func() {
			if p.Signal(syscall.SIGCONT); p.Stop(syscall.SIGTERM) != 0 || t.Failed() {
				t.Logf("the service's log:\n%s", p.Log())
			}
		})
	}
}

// Start is Launch, and waits until the service is ready.
func (p *Process) Start(t testing.TB) {
	t.Helper()
	p.Launch(t)
	Eventually(t, "the service to be ready", func() bool {
		if p.Exited() {
			t.Fatalf("serve ended with status %d", p.cmd.ProcessState.ExitCode())
		}
		connection, err := remote.Find(p.Dir)
		if err == nil {
			p.Admin = Caller{connection, t}
		}
		return err == nil
	})
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Stop sends a signal and returns the exit status.
func (p *Process) Stop(signal syscall.Signal) int {
	p.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Log is all that the service has printed, over all its runs.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.ConfigFile + ".log")
	return string(log)
}
