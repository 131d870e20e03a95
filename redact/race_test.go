//go:build race

package redact_test

// Under the race detector, pools drop items at random and so allocate.
const raceDetector = true
