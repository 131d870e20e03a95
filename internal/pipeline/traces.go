package pipeline

import "time"

// Translator turns the exports in the TRACES stream into events, by agent. After a crash it is
// made again from its saved state and given the same calls, and must then return the same events.
type Translator interface {
	// Take is given each export once, with the time at which it was stored.
	Take(agent string, export []byte, at time.Time) (map[string][]Event, error)
	// Due reports whether Release has something to do.
	Due(now time.Time) bool
	// Release ends the waits that are over by now.
	Release(now time.Time) map[string][]Event
	Save() ([]byte, error)
}
