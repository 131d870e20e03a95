// Package tokens keeps the credentials of agents and people, hashed, in a
// bucket that all workers watch.
package tokens

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/crypto/bcrypt"

	"github.com/whoasked/whoasked/internal/pipeline/provision"
	"github.com/whoasked/whoasked/schema"
)

const (
	bucket = "whoasked_tokens"
	prefix = "wat_"
)

// Role says what a token may do.
type Role string

// The roles. An admin may do what an approver may, and an approver what a viewer may.
const (
	Agent    Role = "agent"
	Viewer   Role = "viewer"
	Approver Role = "approver"
	Admin    Role = "admin"
)

var people = []Role{Viewer, Approver, Admin}

// Includes reports whether r may do what other may. No person is an agent.
func (r Role) Includes(other Role) bool {
	return r == other || other != Agent && slices.Index(people, r) > slices.Index(people, other)
}

// Errors that the caller can mend.
var (
	ErrInvalid   = errors.New("invalid token")
	ErrExists    = errors.New("a token with this name exists; remove it first")
	ErrNotFound  = errors.New("there is no token with this name")
	ErrLastAdmin = errors.New("this is the last admin token; add another first")
)

// Token is who a credential stands for.
type Token struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Agents, unless empty, limits an approver to the agents that match these patterns.
	Agents  []string  `json:"agents,omitempty"`
	Created time.Time `json:"created,omitzero"`
}

// stored is the bucket's format. A token is 256 random bits, so a plain hash protects it.
type stored struct {
	Token
	Hash string `json:"hash"`
	// Bcrypt is the only hash that an external NATS server can check.
	Bcrypt string `json:"bcrypt,omitzero"`

	revision uint64
}

// Registry is safe for concurrent use.
type Registry struct {
	bucket   jetstream.KeyValue
	stop     context.CancelFunc
	onRemove func(Token)

	mu      sync.RWMutex
	byName  map[string]stored
	byHash  map[string]Token
	applied uint64
}

// Open loads the tokens and follows their changes. onRemove is called in every
// process for each token that stops being valid.
func Open(ctx context.Context, js jetstream.JetStream, replicas int, onRemove func(Token)) (r *Registry, err error) {
	r = &Registry{onRemove: onRemove, byName: map[string]stored{}, byHash: map[string]Token{}}
	if r.bucket, err = provision.Bucket(ctx, js, bucket, replicas); err != nil {
		return nil, fmt.Errorf("opening the tokens: %w", err)
	}
	if err := r.follow(ctx); err != nil {
		return nil, fmt.Errorf("opening the tokens: %w", err)
	}
	return r, nil
}

func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate says who a secret stands for.
func (r *Registry) Authenticate(secret string) (Token, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	token, found := r.byHash[hash(secret)]
	return token, found
}

// Add makes a token and returns its secret, which is kept nowhere.
func (r *Registry) Add(ctx context.Context, token Token) (string, error) {
	switch {
	case !schema.ValidAgent(token.Name):
		return "", fmt.Errorf(`%w: name must be 1 to 64 letters, digits, "_" or "-"`, ErrInvalid)
	case token.Role != Agent && !slices.Contains(people, token.Role):
		return "", fmt.Errorf("%w: role must be agent, viewer, approver or admin", ErrInvalid)
	case len(token.Agents) > 0 && token.Role != Approver:
		return "", fmt.Errorf("%w: only an approver can be limited to some agents", ErrInvalid)
	}
	random := make([]byte, 32)
	rand.Read(random)
	secret := prefix + base64.RawURLEncoding.EncodeToString(random)
	token.Created = time.Now().UTC().Truncate(time.Second)
	slow, err := bcrypt.GenerateFromPassword([]byte(secret), bcrypt.MinCost)
	if err != nil {
		return "", err
	}
	data, err := json.Marshal(stored{Token: token, Hash: hash(secret), Bcrypt: string(slow)})
	if err != nil {
		return "", err
	}
	revision, err := r.bucket.Create(ctx, token.Name, data)
	if errors.Is(err, jetstream.ErrKeyExists) {
		return "", ErrExists
	}
	if err != nil {
		return "", err
	}
	return secret, r.await(ctx, func() bool { return r.applied >= revision })
}

// Remove returns once the token no longer works in this process, and its connections are cut.
func (r *Registry) Remove(ctx context.Context, name string) (Token, error) {
	admins := len(slices.DeleteFunc(r.List(), func(t Token) bool { return t.Role != Admin }))
	r.mu.RLock()
	old, found := r.byName[name]
	before := r.applied
	r.mu.RUnlock()
	if !found {
		return Token{}, ErrNotFound
	}
	if old.Role == Admin && admins == 1 {
		return Token{}, ErrLastAdmin
	}
	if err := r.bucket.Delete(ctx, name); err != nil {
		return Token{}, err
	}
	return old.Token, r.await(ctx, func() bool { return r.applied > before && r.byName[name].revision != old.revision })
}

// List returns the tokens by name.
func (r *Registry) List() []Token {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(r.byHash), func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
}

// AgentHashes returns each agent's password as an external NATS server takes it.
func (r *Registry) AgentHashes() map[string]string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	hashes := map[string]string{}
	for name, token := range r.byName {
		if token.Role == Agent {
			hashes[name] = token.Bcrypt
		}
	}
	return hashes
}
