package main

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/whoasked/whoasked/internal/config"
)

// Nearly all that a command allocates is soon garbage, so spare memory saves much collecting, and a hook call needs none.
// A scan keeps its sessions, so it takes less.
const (
	usualGC = 400
	scanGC  = 150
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

// collectSooner is for the moment of a huge event, whose garbage would otherwise take five times what it needs.
func collectSooner() func() {
	const thriftyGC, untilStored = 25, 20 * time.Second
	back := time.AfterFunc(untilStored, func() { tuneGC(usualGC) })
	return func() {
		back.Reset(untilStored)
		tuneGC(thriftyGC)
	}
}

func untuned() bool { return os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" }
