package record

// Target is something that a call acts on.
type Target struct {
	Kind  string `json:"kind"` // email, url, host, account, path, user, id, key, ...
	Value string `json:"value"`
	From  From   `json:"from,omitzero"`
}

// From is a target's supplier in brief, as records, alerts and CEL rules show it.
type From string

// Where a target can come from.
const (
	FromUser    From = "user"
	FromLookup  From = "lookup"
	FromSource  From = "source"
	FromNowhere From = "nowhere"
)

// From says in brief where a target comes from that this voice supplied.
func (v Voice) From() From {
	switch v {
	case User, Operator:
		return FromUser
	case DataField, Workspace, Setup:
		return FromLookup
	case Outsider:
		return FromSource
	}
	return FromNowhere
}

// Suspect reports whether neither the user nor a record gave the target.
func (t Target) Suspect() bool { return t.From == FromSource || t.From == FromNowhere }
