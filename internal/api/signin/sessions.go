package signin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The bucket holds a session under the hash of its secret. That is a stored format.
const bucket = "whoasked_sign_ins"

// Errors for the person.
var (
	ErrEnded  = errors.New("this sign-in has ended; sign in again")
	ErrNoRole = fmt.Errorf("%w: none of your groups has a role here; ask an admin", ErrRefused)
)

// Where a sign-in's secret is.
const (
	Console  = "console"
	Terminal = "terminal"
	// Kept is on a disk, where a coding agent can read it. So it can only view.
	Kept = "kept"
)

type session struct {
	Person  Person    `json:"person"`
	Where   string    `json:"where"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	// Checked is when the provider last vouched for the person.
	Checked time.Time `json:"checked"`
	// Checking is when a worker began to ask again. Only one may, since a refresh token can be good for one use.
	Checking time.Time `json:"checking,omitzero"`
	// Refresh is the refresh token, sealed.
	Refresh []byte `json:"refresh,omitzero"`
}

// Sessions are the sign-ins in force, in a bucket that all workers read.
type Sessions struct {
	*Provider
	bucket jetstream.KeyValue
	groups func() []config.Group
}

// Open creates the bucket if need be. groups gives the configuration in force.
func Open(ctx context.Context, open provision.Opener, provider *Provider, groups func() []config.Group) (*Sessions, error) {
	kv, err := open(ctx, bucket, 64<<20)
	if err != nil {
		return nil, fmt.Errorf("opening the sign-ins: %w", err)
	}
	return &Sessions{provider, kv, groups}, nil
}

// token works out the role each time, so that a change of the configuration holds at once.
func (s *Sessions) token(key string, in session) tokens.Token {
	token := tokens.Token{Name: in.Person.Name, Owner: in.Person.Name, Created: in.Created, Expires: in.Expires, SignIn: in.Where, Key: key}
	ceiling := tokens.Admin
	if in.Where == Kept {
		ceiling = tokens.Viewer
	}
	token.Role, token.Agents = rights(in.Person.In(s.groups()), ceiling)
	return token
}

// Begin returns a new sign-in and its secret.
func (s *Sessions) Begin(ctx context.Context, who Person, where string) (tokens.Token, string, error) {
	secret, now := tokens.NewSecret(), time.Now().UTC()
	in := session{Person: who, Where: where, Checked: now, Created: now.Truncate(time.Second), Expires: now.Add(time.Duration(s.settings.TTL)).Truncate(time.Second)}
	if due := now.Add(time.Duration(s.settings.Recheck)); who.refreshToken != "" {
		in.Refresh = s.keys.Seal([]byte(who.refreshToken), s.audience("refresh"))
	} else if due.Before(in.Expires) { // there is no way to ask again
		in.Expires = due
	}
	token := s.token(tokens.Hash(secret), in)
	if token.Role == "" {
		return token, "", ErrNoRole
	}
	_, err := s.save(ctx, token.Key, in, 0)
	return token, secret, err
}

func (s *Sessions) save(ctx context.Context, key string, in session, revision uint64) (uint64, error) {
	data, err := json.Marshal(in)
	if err != nil {
		return 0, err
	}
	return s.bucket.Update(ctx, key, data, revision)
}

// Identify says who a secret stands for. It asks the provider first, if its last word is too old.
func (s *Sessions) Identify(ctx context.Context, secret string) (tokens.Token, error) {
	const turn = providerTimeout + 5*time.Second
	ctx, cancel := context.WithTimeout(ctx, turn)
	defer cancel()
	for key, arrived := tokens.Hash(secret), time.Now(); ; {
		var in session
		entry, err := s.bucket.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return tokens.Token{}, tokens.ErrUnknown
		}
		if err == nil {
			err = json.Unmarshal(entry.Value(), &in)
		}
		switch token := s.token(key, in); {
		case err != nil:
		case token.Role == "" || time.Now().After(in.Expires):
			err = ErrEnded
		case arrived.Sub(in.Checked) < time.Duration(s.settings.Recheck):
			return token, nil
		case time.Since(in.Checking) < turn:
			time.Sleep(20 * time.Millisecond)
		default:
			err = s.recheck(context.WithoutCancel(ctx), key, in, entry.Revision())
		}
		if err != nil && !errors.Is(err, jetstream.ErrKeyExists) { // which means that another request was first
			return tokens.Token{}, err
		}
	}
}

// recheck ends a sign-in that the provider refuses. One that it cannot be asked about stays, but does not work meanwhile.
func (s *Sessions) recheck(ctx context.Context, key string, in session, revision uint64) (err error) {
	refreshToken, ok := s.keys.Unseal(in.Refresh, s.audience("refresh"))
	if !ok {
		return ErrEnded
	}
	in.Checking = time.Now().UTC()
	if revision, err = s.save(ctx, key, in, revision); err != nil {
		return err
	}
	who, next, trouble := s.refresh(ctx, in.Person, in.Where, string(refreshToken))
	switch {
	case errors.Is(trouble, ErrRefused) && !errors.Is(trouble, errClient) || trouble == nil && who.Name != in.Person.Name:
		in.Expires = in.Checking
	case trouble == nil:
		in.Person, in.Checked = who, in.Checking
	default:
		defer func() { err = trouble }()
	}
	in.Checking, in.Refresh = time.Time{}, s.keys.Seal([]byte(next), s.audience("refresh"))
	_, err = s.save(ctx, key, in, revision)
	return err
}

// End ends the sign-in with this secret, without asking the provider.
func (s *Sessions) End(ctx context.Context, secret string) (tokens.Token, error) {
	var in session
	entry, err := s.bucket.Get(ctx, tokens.Hash(secret))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		err = tokens.ErrUnknown
	}
	if err == nil {
		err = json.Unmarshal(entry.Value(), &in)
	}
	if err != nil {
		return tokens.Token{}, err
	}
	return s.token(entry.Key(), in), s.bucket.Purge(ctx, entry.Key())
}

// EndAll ends the sign-ins that match, and returns them.
func (s *Sessions) EndAll(ctx context.Context, match func(tokens.Token) bool) (ended []tokens.Token, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watcher, err := s.bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			return ended, nil
		}
		var in session
		err := json.Unmarshal(entry.Value(), &in)
		if token := s.token(entry.Key(), in); err == nil && match(token) {
			ended, err = append(ended, token), s.bucket.Purge(ctx, entry.Key())
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, errors.New("the sign-ins could not all be read")
}

// Sweep removes the sign-ins that have expired.
func (s *Sessions) Sweep(ctx context.Context) error {
	_, err := s.EndAll(ctx, func(t tokens.Token) bool { return time.Now().After(t.Expires) })
	return errors.Join(err, s.bucket.PurgeDeletes(ctx))
}

// AgentTTL is how long a token lasts that a sign-in enrols.
func (s *Sessions) AgentTTL() time.Duration { return time.Duration(s.settings.AgentTTL) }
