package evidence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	checkpointFormat = "whoasked-checkpoint-1"
	exportFormat     = "whoasked-export-1"
)

var errSignature = errors.New("its signature does not match its content")

// envelope is the outside of a checkpoint or an export.
type envelope struct {
	Format    string         `json:"format"`
	Key       string         `json:"key"`
	Signature []byte         `json:"signature"`
	Content   jsontext.Value `json:"content"`
}

// KeyID names a public key: the first 8 bytes of its SHA-256, in hex.
func KeyID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}

// message is what is signed. It is canonical, so a receiver may indent the JSON
// or sort its keys. Numbers stay as written: rounding one would let digits change unseen.
func (e envelope) message() ([]byte, error) {
	content := e.Content.Clone()
	err := content.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false))
	return append([]byte(e.Format+"\n"), content...), err
}

func sign(format string, content any, key ed25519.PrivateKey, options ...json.Options) ([]byte, error) {
	data, err := json.Marshal(content, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	signed := envelope{Format: format, Key: KeyID(key.Public().(ed25519.PublicKey)), Content: data}
	message, err := signed.message()
	if err != nil {
		return nil, err
	}
	signed.Signature = ed25519.Sign(key, message)
	return json.Marshal(signed, options...)
}

func parse(format string, data []byte) (signed envelope, err error) {
	// An unknown member would be text that looks signed and is not.
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &signed, json.RejectUnknownMembers(true)) != nil || signed.Format != format {
		return signed, fmt.Errorf("it is not in the format %s", format)
	}
	return signed, nil
}

func (e envelope) open(keys []ed25519.PublicKey, content any) error {
	for _, key := range keys {
		if len(key) != ed25519.PublicKeySize || KeyID(key) != e.Key {
			continue
		}
		if message, err := e.message(); err != nil || !ed25519.Verify(key, message, e.Signature) {
			return errSignature
		}
		return json.Unmarshal(e.Content, content)
	}
	return fmt.Errorf("it is signed by the key %.16q, which is not among those given", e.Key)
}

// Checkpoint is the writer's statement of where every chain stood.
type Checkpoint struct {
	Time  time.Time `json:"time"`
	Heads Heads     `json:"heads"`
	Expiry
}

// After reports whether c was signed later than other. Time comes last, since a clock can go back.
func (c Checkpoint) After(other Checkpoint) bool {
	var ahead int64
	for _, head := range c.Heads {
		ahead += int64(head.Seq)
	}
	for _, head := range other.Heads {
		ahead -= int64(head.Seq)
	}
	switch {
	case ahead != 0:
		return ahead > 0
	case c.Expiry.After(other.Expiry) || other.Expiry.After(c.Expiry):
		return c.Expiry.After(other.Expiry)
	}
	return c.Time.After(other.Time)
}

// Sign returns the checkpoint as one line of signed JSON.
func (c Checkpoint) Sign(key ed25519.PrivateKey) ([]byte, error) {
	return sign(checkpointFormat, c, key)
}

// OpenCheckpoint reads a checkpoint that one of keys has signed.
func OpenCheckpoint(data []byte, keys []ed25519.PublicKey) (checkpoint Checkpoint, err error) {
	signed, err := parse(checkpointFormat, data)
	if err == nil {
		err = signed.open(keys, &checkpoint)
	}
	return checkpoint, err
}
