// Package keyring holds the one secret file that all workers share. Every key
// that whoasked uses is derived from it, and it never enters a stream or a table.
package keyring

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2/maybe"
)

// Purpose separates the keys that are derived from one secret.
type Purpose string

// The purposes. Their values are part of the stored format.
const (
	Fingerprints Purpose = "fingerprints"
	Streams      Purpose = "streams"
	Webhooks     Purpose = "webhooks"
	digests      Purpose = "digests"
	seals        Purpose = "seals"
	signatures   Purpose = "signatures"
)

const (
	formatVersion = 1
	secretBytes   = 32
)

// Key is one generation of the keyring.
type Key struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Secret  []byte    `json:"secret"`

	macs *sync.Pool // for digests
}

// Derive returns this generation's key for one purpose.
func (k Key) Derive(purpose Purpose) []byte {
	key, err := hkdf.Key(sha256.New, k.Secret, nil, "whoasked "+string(purpose), secretBytes)
	if err != nil {
		panic(err) // only for a length beyond 255 hashes
	}
	return key
}

// Signer is the key that signs checkpoints and exports.
func (k Key) Signer() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(k.Derive(signatures)) }

// Keyring lists the generations, oldest first. The newest writes; all of them read.
type Keyring struct {
	Version int   `json:"version"`
	Keys    []Key `json:"keys"`
}

// New makes a keyring that lives only in memory.
func New() *Keyring {
	ring := &Keyring{Version: formatVersion}
	ring.Rotate()
	return ring
}

// Load reads a keyring file.
func Load(path string) (*Keyring, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the keyring: %w", err)
	}
	var ring Keyring
	// The decoder's error could quote a secret, so it is left out.
	if json.Unmarshal(data, &ring) != nil || len(ring.Keys) == 0 ||
		slices.ContainsFunc(ring.Keys, func(k Key) bool { return len(k.Secret) != secretBytes }) {
		return nil, fmt.Errorf("%s is not a whoasked keyring; restore it from a backup", path)
	}
	if ring.Version > formatVersion {
		return nil, fmt.Errorf("%s was written by a newer whoasked", path)
	}
	for i := range ring.Keys {
		ring.Keys[i].macs = macsFor(ring.Keys[i].Derive(digests))
	}
	return &ring, nil
}

// Create makes a keyring file. If another process is quicker, it returns that one's.
func Create(path string) (*Keyring, error) {
	ring := New()
	draft := path + "." + ring.Current().ID
	defer os.Remove(draft)
	err := ring.Save(draft)
	if err == nil {
		err = os.Link(draft, path)
	}
	if errors.Is(err, fs.ErrExist) {
		return Load(path)
	}
	if err != nil {
		return nil, fmt.Errorf("making the keyring: %w", err)
	}
	return ring, nil
}

// Save replaces the file at path in one step.
func (r *Keyring) Save(path string) error {
	data, err := json.Marshal(r, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, append(data, '\n'), 0o600)
}

// Rotate adds a generation and makes it the current one.
func (r *Keyring) Rotate() {
	key := Key{Created: time.Now().UTC().Truncate(time.Second), Secret: make([]byte, secretBytes)}
	rand.Read(key.Secret)
	key.ID = hex.EncodeToString(key.Derive("id")[:4])
	key.macs = macsFor(key.Derive(digests))
	r.Keys = append(r.Keys, key)
}

// Current is the generation that writes.
func (r *Keyring) Current() Key { return r.Keys[len(r.Keys)-1] }

// Find returns the generation with this id.
func (r *Keyring) Find(id string) (Key, bool) {
	i := slices.IndexFunc(r.Keys, func(k Key) bool { return k.ID == id })
	if i < 0 {
		return Key{}, false
	}
	return r.Keys[i], true
}

// DeriveAll returns every generation's key for one purpose, newest first.
func (r *Keyring) DeriveAll(purpose Purpose) [][]byte {
	var keys [][]byte
	for _, key := range slices.Backward(r.Keys) {
		keys = append(keys, key.Derive(purpose))
	}
	return keys
}

// PublicKeys verify what any generation has signed.
func (r *Keyring) PublicKeys() []ed25519.PublicKey {
	var keys []ed25519.PublicKey
	for _, key := range r.Keys {
		keys = append(keys, key.Signer().Public().(ed25519.PublicKey))
	}
	return keys
}
