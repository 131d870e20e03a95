package store

import (
	"time"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

const (
	// believedShare of the retention is the longest gap that counts at once, such as a weekend with the machine off.
	believedShare = 20
	// catchUp is how many hours of a longer gap come to count with each hour that the service runs.
	catchUp = 4
)

// elapsed tells time that has passed from a clock that has jumped ahead. Its JSON is a stored format.
type elapsed struct {
	// Seen is what the clock said last.
	Seen evidence.Micros `json:"seen,omitzero"`
	// Doubt is how much of that the service has not lived through, and does not count yet.
	// It is negative while the clock is behind a time that has counted.
	Doubt evidence.Micros `json:"doubt,omitzero"`
}

// pass takes the clock's time, and how long the service has run since the last. It reports whether it doubts the time anew.
func (e *elapsed) pass(clock time.Time, running, retention time.Duration) bool {
	now, ran := evidence.Micros(clock.UnixMicro()), evidence.Micros(running.Microseconds())
	gap := now - e.Seen - ran
	jumped := int64(gap) > retention.Microseconds()/believedShare
	if e.Seen = now; jumped || gap < 0 {
		e.Doubt += gap
	}
	e.Doubt -= min(max(e.Doubt, 0), catchUp*ran)
	return jumped && e.Doubt > 0
}

// sure is the latest time that has surely come.
func (e *elapsed) sure() time.Time { return (e.Seen - max(e.Doubt, 0)).Time() }
