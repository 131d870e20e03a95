package keyring

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"strings"
	"sync"
)

// Digest is a keyed hash of parts that names the key it used. Without the key
// it cannot be used to guess a secret among the parts.
func (r *Keyring) Digest(parts ...[]byte) string { return r.Current().digest(parts) }

// Matches reports whether digest is that of parts, under the key that it names.
func (r *Keyring) Matches(digest string, parts ...[]byte) bool {
	id, _, _ := strings.Cut(digest, ":")
	key, found := r.Find(id)
	return found && hmac.Equal([]byte(key.digest(parts)), []byte(digest))
}

// mac is kept for the next digest, since keying one costs more than hashing a short event.
type mac struct {
	hash.Hash
	scratch [sha256.Size]byte
}

func macsFor(key []byte) *sync.Pool {
	return &sync.Pool{New: func() any { return &mac{Hash: hmac.New(sha256.New, key)} }}
}

func (k Key) digest(parts [][]byte) string {
	m := k.macs.Get().(*mac)
	defer k.macs.Put(m)
	m.Reset()
	for _, part := range parts {
		m.Write(binary.AppendUvarint(m.scratch[:0], uint64(len(part))))
		m.Write(part)
	}
	return k.ID + ":" + hex.EncodeToString(m.Sum(m.scratch[:0])[:16])
}
