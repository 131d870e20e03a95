package tokens

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/whoasked/whoasked/schema"
)

// Role says what a token may do.
type Role string

// The roles. Each role of a person may do what those before it may.
const (
	Agent     Role = "agent"
	Viewer    Role = "viewer"
	Approver  Role = "approver"
	Responder Role = "responder"
	Admin     Role = "admin"
)

var people = []Role{Viewer, Approver, Responder, Admin}

// Includes reports whether r may do what other may. No person is an agent.
func (r Role) Includes(other Role) bool {
	return r == other || other != Agent && slices.Index(people, r) > slices.Index(people, other)
}

// Errors that the caller can mend.
var (
	ErrInvalid   = errors.New("invalid token")
	ErrExists    = errors.New("a token with this name exists; rotate it, or remove it first")
	ErrNotFound  = errors.New("there is no token with this name")
	ErrLastAdmin = errors.New("this is the last admin token; add another first")
	// ErrUnknown is for a secret of which nothing is known.
	ErrUnknown = errors.New("send a valid token as Authorization: Bearer TOKEN")
)

// Ended is the error for a secret that once worked. Its JSON is a stored format.
type Ended struct {
	// How is "expired", "removed" or "replaced".
	How string    `json:"how"`
	At  time.Time `json:"at"`
}

func (e *Ended) Error() string {
	verb := "was " + e.How
	if e.How == expired {
		verb = e.How
	}
	return "this token " + verb + " at " + e.At.UTC().Format(time.RFC3339)
}

const expired, removed, replaced = "expired", "removed", "replaced"

// Token is who a credential stands for. Its JSON is a stored format.
type Token struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Agents, unless empty, limits a person to the agents that match these patterns.
	Agents []string `json:"agents,omitempty"`
	// Owner is the person to whom it belongs.
	Owner   string    `json:"owner,omitzero"`
	Created time.Time `json:"created,omitzero"`
	// Rotated is when it last got a new secret.
	Rotated time.Time `json:"rotated,omitzero"`
	// Expires is zero for a token without an end.
	Expires time.Time `json:"expires,omitzero"`
	// LastUsed is set by List only. It can be a minute behind.
	LastUsed time.Time `json:"last_used,omitzero"`

	// SignIn is empty but for a person who has signed in through the provider. It then says where their secret is.
	SignIn string `json:"sign_in,omitzero"`

	// Key tells a token's secrets apart, while two of them work.
	Key string `json:"-"`
}

// State says how near a token is to its end.
type State string

// The states.
const (
	Valid   State = "valid"
	Ending  State = "ending"
	Expired State = "expired"
)

// State is Ending for a token's last two weeks, or for the last third of a shorter life.
func (t Token) State(now time.Time) State {
	const warning = 14 * 24 * time.Hour
	switch left := t.Expires.Sub(now); {
	case t.Expires.IsZero():
		return Valid
	case left <= 0:
		return Expired
	case left < min(warning, t.life()/3):
		return Ending
	}
	return Valid
}

// life is how long the newest secret of a token with an end was given.
func (t Token) life() time.Duration {
	if t.Rotated.IsZero() {
		return t.Expires.Sub(t.Created)
	}
	return t.Expires.Sub(t.Rotated)
}

// BelongsTo ignores case, as mail addresses and sign-in names do.
func (t Token) BelongsTo(person string) bool {
	return t.Owner != "" && strings.EqualFold(t.Owner, person)
}

// ValidOwner reports whether name can stand for a person.
func ValidOwner(name string) bool {
	return name != "" && len(name) <= 256 && utf8.ValidString(name) && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

func (t Token) check() error {
	switch {
	case !schema.ValidAgent(t.Name):
		return fmt.Errorf(`%w: name must be 1 to 64 letters, digits, "_" or "-"`, ErrInvalid)
	case t.Role != Agent && !slices.Contains(people, t.Role):
		return fmt.Errorf("%w: role must be agent, viewer, approver, responder or admin", ErrInvalid)
	case len(t.Agents) > 0 && (t.Role == Agent || t.Role == Admin):
		return fmt.Errorf("%w: only a viewer, an approver or a responder can be limited to some agents", ErrInvalid)
	case t.Owner != "" && !ValidOwner(t.Owner):
		return fmt.Errorf("%w: owner must be one line of up to 256 bytes, such as a mail address", ErrInvalid)
	case t.State(time.Now()) == Expired:
		return fmt.Errorf("%w: expires must be in the future", ErrInvalid)
	}
	return nil
}
