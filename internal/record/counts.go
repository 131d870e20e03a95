package record

import "time"

// Counts is the answer of GET /v1/counts. It lists the largest groups first.
type Counts struct {
	Groups []Group `json:"groups"`
	// More says that smaller groups were left out.
	More bool `json:"more"`
	// Start is when the first step of each series begins. Steps are counted from 1970.
	Start       time.Time `json:"start,omitzero"`
	StepSeconds int64     `json:"step_seconds,omitzero"`
}

// Group counts what has the same values in the fields that were asked for.
type Group struct {
	Key    map[string]string `json:"key"`
	Count  uint64            `json:"count"`
	Series []uint64          `json:"series,omitempty"`
}
