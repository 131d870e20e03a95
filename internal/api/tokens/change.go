package tokens

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/crypto/bcrypt"
)

// ErrChanged means that someone else changed a token at the same time.
var ErrChanged = errors.New("the token has just been changed by someone else; look at it, and try again")

func thisSecond() time.Time { return time.Now().UTC().Truncate(time.Second) }

// Add makes a token and returns its secret, which is kept nowhere.
func (r *Registry) Add(ctx context.Context, token Token) (string, error) {
	token.Created = thisSecond()
	secret, err := r.issue(ctx, stored{Token: token})
	if errors.Is(err, jetstream.ErrKeyExists) {
		return "", ErrExists
	}
	return secret, err
}

// Rotate gives a token a new secret. The old one works for the overlap, but not beyond its own end.
// With a zero expires, the new secret lasts as long as the old one did.
func (r *Registry) Rotate(ctx context.Context, name string, expires time.Time, overlap time.Duration) (Token, string, error) {
	old, found := r.entry(name)
	if !found {
		return Token{}, "", ErrNotFound
	}
	next := old
	next.Rotated, next.Expires = thisSecond(), expires
	next.Previous, next.Overlap = old.Hash, next.Rotated.Add(overlap)
	if !old.Expires.IsZero() {
		if expires.IsZero() {
			next.Expires = next.Rotated.Add(old.life())
		}
		next.Overlap = slices.MinFunc([]time.Time{next.Overlap, old.Expires}, time.Time.Compare)
	}
	if err := r.remember(ctx, old.Previous, Ended{replaced, old.Rotated}); err != nil {
		return Token{}, "", err
	}
	secret, err := r.issue(ctx, next)
	if errors.Is(err, jetstream.ErrKeyExists) {
		err = ErrChanged
	}
	return next.Token, secret, err
}

// issue stores a token with a new secret, unless its key has changed since it was read.
func (r *Registry) issue(ctx context.Context, entry stored) (string, error) {
	if err := entry.check(); err != nil {
		return "", err
	}
	secret := NewSecret()
	slow, err := bcrypt.GenerateFromPassword([]byte(secret), bcrypt.MinCost)
	if err != nil {
		return "", err
	}
	entry.Hash, entry.Bcrypt = Hash(secret), string(slow)
	data, err := json.Marshal(entry)
	if err != nil {
		return "", err
	}
	var revision uint64
	if entry.revision == 0 {
		revision, err = r.bucket.Create(ctx, entry.Name, data)
	} else {
		revision, err = r.bucket.Update(ctx, entry.Name, data, entry.revision)
	}
	if err != nil {
		return "", err
	}
	return secret, r.await(ctx, func() bool { return r.applied >= revision })
}

// remember keeps why a secret ended, so that its holder can be told. It counts once no token has that secret.
func (r *Registry) remember(ctx context.Context, hash string, end Ended) error {
	data, err := json.Marshal(end)
	if err == nil && hash != "" {
		_, err = r.bucket.Put(ctx, endedPrefix+hash, data)
	}
	return err
}

// LeavesAnAdmin reports whether an admin's token would still work without those that are leaving.
func (r *Registry) LeavesAnAdmin(leaving func(Token) bool) bool {
	return slices.ContainsFunc(r.List(), func(t Token) bool { return t.Role == Admin && t.State(time.Now()) != Expired && !leaving(t) })
}

// Remove returns once the token no longer works in this process, and its connections are cut.
func (r *Registry) Remove(ctx context.Context, name string) (Token, error) {
	old, found := r.entry(name)
	if !found {
		return Token{}, ErrNotFound
	}
	if old.Role == Admin && !r.LeavesAnAdmin(func(t Token) bool { return t.Name == name }) {
		return Token{}, ErrLastAdmin
	}
	if err := r.bucket.Delete(ctx, name); err != nil {
		return Token{}, err
	}
	// The token is gone, whether or not its holder can be told why.
	for _, secret := range old.secrets() {
		_ = r.remember(ctx, secret.Key, Ended{removed, thisSecond()})
	}
	revision, err := r.bucket.Put(ctx, usedPrefix+name, nil)
	if err != nil {
		return old.Token, err
	}
	return old.Token, r.await(ctx, func() bool { return r.applied >= revision })
}
