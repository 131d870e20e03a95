package main

import (
	"os"
	"runtime/debug"

	"github.com/whoasked/whoasked/internal/config"
)

// tuneCollector trades spare memory for time, since nearly all that an event
// allocates is soon garbage. GOGC or GOMEMLIMIT in the environment takes its place.
func tuneCollector(settings *config.Config) {
	const besideSessions = 384 << 20
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(2*int64(settings.Sessions.Memory) + besideSessions)
	}
}
