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

// Hit is a stored call in brief.
type Hit struct {
	Agent    string    `json:"agent"`
	Session  string    `json:"session"`
	Action   string    `json:"action"`
	User     string    `json:"user,omitzero"`
	Tool     string    `json:"tool"`
	Targets  []Target  `json:"targets"`
	Fate     Fate      `json:"fate"`
	Received time.Time `json:"received"`
	Time     time.Time `json:"time,omitzero"`
}

// Offer is a recipient, account or site that a source supplied, and that could be blocked for every agent.
type Offer struct {
	// Seen is the target as the call had it. Scope.Target is the pattern to revoke.
	Seen string `json:"seen"`
	Preview
	// A URL is offered without its site. That is named in Shared if honest work uses it too, and is otherwise previewed in Site.
	Shared string   `json:"shared,omitzero"`
	Site   *Preview `json:"site,omitzero"`
	// Revocation is the id of the one that already blocks it.
	Revocation string `json:"revocation,omitzero"`
}

// BlockedBy reports whether a revocation is that of the offer, or of its site.
func (o *Offer) BlockedBy(r Revocation) bool {
	return r.Scope == o.Scope || o.Site != nil && r.Scope == o.Site.Scope
}
