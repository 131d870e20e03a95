package main

import (
	"os"
	"runtime/debug"

	"github.com/whoasked/whoasked/internal/config"
)

// Nearly all that a command allocates is soon garbage, so spare memory saves much collecting, and a hook call needs none.
// A scan keeps its sessions, so it takes less.
const (
	usualGC = 400
	scanGC  = 200
)

// tuneGC sets GOGC, unless the environment has settings of its own.
func tuneGC(percent int) {
	if untuned() {
		debug.SetGCPercent(percent)
	}
}

// limitMemory keeps the service's spare memory in proportion to what its sessions may take.
func limitMemory(settings *config.Config) {
	const besideSessions = 384 << 20
	if untuned() {
		debug.SetMemoryLimit(2*int64(settings.Sessions.Memory) + besideSessions)
	}
}

func untuned() bool { return os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" }
