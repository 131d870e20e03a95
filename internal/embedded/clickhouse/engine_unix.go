//go:build linux || darwin

package clickhouse

import (
	"fmt"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

// runEngine loads ClickHouse and runs it. It returns only if that fails.
func runEngine(library string, args ...string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("%w; if the file is damaged, delete it and start again", err)
	}
	var (
		run     func(argc int32, argv **byte) uintptr
		errorOf func(result uintptr) string
		argv    = make([]*byte, len(args)+1)
	)
	purego.RegisterLibFunc(&run, handle, "chdb_query_cmdline")
	purego.RegisterLibFunc(&errorOf, handle, "chdb_result_error")
	for i, arg := range args {
		if argv[i], err = syscall.BytePtrFromString(arg); err != nil {
			return err
		}
	}
	syscall.Umask(0o077)
	result := run(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	return fmt.Errorf("ClickHouse stopped: %s", errorOf(result))
}

// exitNow skips the engine's exit handlers. What it has acknowledged is already written.
func exitNow() { _ = syscall.Kill(syscall.Getpid(), syscall.SIGKILL) }

// ownGroup keeps Ctrl-C from reaching the child, so that the parent can store its last batch.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
