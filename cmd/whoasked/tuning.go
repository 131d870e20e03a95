package main

import (
	"os"
	"runtime/debug"

	"github.com/whoasked/whoasked/internal/config"
)

// tuneRuntime suits Go's defaults to the service, unless the environment has settings of its own.
func tuneRuntime(settings *config.Config) {
	// Nearly all that an event allocates is soon garbage, so spare memory saves much collecting.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		const besideSessions = 384 << 20
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(2*int64(settings.Sessions.Memory) + besideSessions)
	}
}

// tuneScan does the same for a scan, which keeps little: a fifth more memory saves a twentieth of its time.
func tuneScan() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

// tuneStream suits a command that keeps next to nothing of what it reads, and would otherwise collect garbage all the time.
func tuneStream() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
