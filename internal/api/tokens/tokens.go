// Package tokens keeps the credentials of agents and people, hashed, in a
// bucket that all workers watch.
package tokens

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline/provision"
)

// The bucket's keys are a stored format. A token is under its name, which has no dot.
const (
	bucket = "whoasked_tokens"
	// usedPrefix and a name hold a time, and endedPrefix and a secret's hash hold an Ended.
	usedPrefix, endedPrefix = "used.", "ended."
)

// stored is a token in the bucket. A secret is 256 random bits, so a plain hash protects it.
type stored struct {
	Token
	Hash string `json:"hash"`
	// Bcrypt is the only hash that an external NATS server can check.
	Bcrypt string `json:"bcrypt,omitzero"`
	// Previous is the hash of the secret before the last rotation, which works until Overlap.
	Previous string    `json:"previous,omitzero"`
	Overlap  time.Time `json:"overlap,omitzero"`

	revision uint64
}

// secrets returns the token as each of its secrets sees it.
func (s stored) secrets() (all []Token) {
	if current := s.Token; s.Hash != "" {
		current.Key = s.Hash
		all = append(all, current)
	}
	if previous := s.Token; s.Previous != "" {
		previous.Key, previous.Expires, previous.Rotated = s.Previous, s.Overlap, time.Time{}
		all = append(all, previous)
	}
	return all
}

// Registry is safe for concurrent use.
type Registry struct {
	bucket jetstream.KeyValue
	stop   context.CancelFunc
	onEnd  func(Token)

	mu      sync.RWMutex
	byName  map[string]stored
	byHash  map[string]Token
	ended   map[string]Ended
	shared  map[string]time.Time // each token's last use, as the bucket has it
	applied uint64

	usedHere sync.Map // from a token's name to a time
}

func newRegistry(bucket jetstream.KeyValue, onEnd func(Token)) *Registry {
	return &Registry{
		bucket: bucket, onEnd: onEnd,
		byName: map[string]stored{}, byHash: map[string]Token{}, ended: map[string]Ended{}, shared: map[string]time.Time{},
	}
}

// Open loads the tokens and follows their changes. onEnd is called in every
// process for each secret that stops being valid.
func Open(ctx context.Context, open provision.Opener, onEnd func(Token)) (*Registry, error) {
	kv, err := open(ctx, bucket, provision.BucketBytes)
	r := newRegistry(kv, onEnd)
	if err == nil {
		err = r.follow(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the tokens: %w", err)
	}
	return r, nil
}

// NewSecret returns a secret in the form that redaction knows.
func NewSecret() string {
	random := make([]byte, 32)
	rand.Read(random)
	return "wat_" + base64.RawURLEncoding.EncodeToString(random)
}

// Hash is what is kept of a secret.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate says who a secret stands for.
func (r *Registry) Authenticate(secret string) (Token, bool) {
	token, err := r.Identify(secret)
	return token, err == nil
}

// Identify also says why a secret does not work, with ErrUnknown or an *Ended. It counts as a use.
func (r *Registry) Identify(secret string) (Token, error) {
	key, now := Hash(secret), time.Now()
	r.mu.RLock()
	defer r.mu.RUnlock()
	token, found := r.byHash[key]
	switch end, known := r.ended[key]; {
	case found && token.State(now) != Expired:
		r.noteUse(token.Name, now)
		return token, nil
	case found && r.byName[token.Name].Hash == key:
		return Token{}, &Ended{expired, token.Expires}
	case found:
		return Token{}, &Ended{replaced, r.byName[token.Name].Rotated}
	case known:
		return Token{}, &end
	}
	return Token{}, ErrUnknown
}

// Find returns a token by its name, even if it has expired.
func (r *Registry) Find(name string) (Token, bool) {
	entry, found := r.entry(name)
	return entry.Token, found
}

func (r *Registry) entry(name string) (stored, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	entry, found := r.byName[name]
	return entry, found
}

// List returns the tokens by name, with those that have expired.
func (r *Registry) List() []Token {
	r.mu.RLock()
	defer r.mu.RUnlock()
	list := []Token{}
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		token := r.byName[name].Token
		token.LastUsed = r.lastUse(token)
		list = append(list, token)
	}
	return list
}

// AgentHashes returns the newest password of each agent that has not expired, as an external NATS server takes it.
func (r *Registry) AgentHashes() map[string]string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	hashes := map[string]string{}
	for name, token := range r.byName {
		if token.Role == Agent && token.State(time.Now()) != Expired {
			hashes[name] = token.Bcrypt
		}
	}
	return hashes
}
