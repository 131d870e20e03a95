//go:build !linux && !darwin

package clickhouse

import (
	"errors"
	"os"
	"syscall"
)

// There is no build of the engine for these systems, and Start says so before it needs any of this.

func runEngine(string, ...string) error { return errors.ErrUnsupported }
func exitNow()                          { os.Exit(0) }
func ownGroup() *syscall.SysProcAttr    { return nil }
