package streams

import "fmt"

// Unreadable is the sign of a stream that is not there.
const Unreadable = "NATS does not have it, or cannot read its files"

// Damage says which stream has lost something, and how that shows.
type Damage struct{ Stream, Sign string }

// Damaged returns a damage.
func Damaged(stream, format string, args ...any) error {
	return &Damage{stream, fmt.Sprintf(format, args...)}
}

// EndsEarly is the damage of a stream that has lost its end.
func EndsEarly(stream string, last, reached uint64) *Damage {
	return &Damage{stream, fmt.Sprintf("it ends at message %d, and had reached %d", last, reached)}
}

func (d *Damage) Error() string {
	return fmt.Sprintf("the stream %[1]s is lost or damaged: %[2]s. Restore a backup, or start once with --accept-loss %[1]s to go on without %[3]s",
		d.Stream, d.Sign, Losses[d.Stream])
}

const allState = "all sessions, waiting approvals, revocations and budgets' counts, and the records that ClickHouse does not have yet"

// Losses says what it costs to give a stream up.
var Losses = map[string]string{
	Events:        "the events that were not yet judged",
	CursorsStream: "the budgets' counts, and the records that ClickHouse and the alert receivers do not have yet",
	Traces:        "the spans that had not yet become events",
	Journal:       allState,
	Snapshots:     allState,

	"KV_whoasked_tokens":     "all tokens",
	"KV_whoasked_sign_ins":   "all sign-ins",
	"KV_whoasked_exceptions": "all saved exceptions",
}
