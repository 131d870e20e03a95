package keyring

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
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

func (k Key) digest(parts [][]byte) string {
	mac := hmac.New(sha256.New, k.digestKey)
	for _, part := range parts {
		mac.Write(binary.AppendUvarint(nil, uint64(len(part))))
		mac.Write(part)
	}
	return k.ID + ":" + hex.EncodeToString(mac.Sum(nil)[:16])
}
