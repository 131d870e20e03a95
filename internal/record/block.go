package record

import "time"

// Preview says what a revocation would have hit among the stored calls.
type Preview struct {
	Scope Scope     `json:"scope"`
	Since time.Time `json:"since"`
	// Calls are all that it covers. Ran counts those of them that ran or were approved.
	Calls    int `json:"calls"`
	Ran      int `json:"ran"`
	Sessions int `json:"sessions"`
	// More says that only the calls since Since were read, and not the whole range.
	More bool `json:"more,omitzero"`
	// Examples are some of the calls, those that ran first.
	Examples []Hit `json:"examples"`
}

// Hit is a call that a revocation would have covered.
type Hit struct {
	Agent    string    `json:"agent"`
	Session  string    `json:"session"`
	Action   string    `json:"action"`
	User     string    `json:"user,omitzero"`
	Tool     string    `json:"tool"`
	Targets  []Target  `json:"targets"`
	Fate     Fate      `json:"fate"`
	Received time.Time `json:"received"`
}

// Offer is a recipient, account or site that a source supplied, and that could be blocked for every agent.
type Offer struct {
	// Seen is the target as the call had it. Scope.Target is the pattern to revoke.
	Seen string `json:"seen"`
	Preview
	// Shared is the URL's site, if only the URL is offered because honest work uses the site too.
	Shared string `json:"shared,omitzero"`
	// Revocation is the id of the one that already blocks it.
	Revocation string `json:"revocation,omitzero"`
}
