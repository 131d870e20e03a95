package keyring

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
)

// PublicPEM is every generation's public key, as OpenSSL writes them.
func (r *Keyring) PublicPEM() (text []byte) {
	for _, key := range r.PublicKeys() {
		der, _ := x509.MarshalPKIXPublicKey(key) // an Ed25519 key always encodes
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})...)
	}
	return text
}

// ParsePublicPEM reads what PublicPEM wrote.
func ParsePublicPEM(text []byte) (keys []ed25519.PublicKey, err error) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		if key, ok := parsed.(ed25519.PublicKey); ok {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it holds no Ed25519 public key in PEM form")
	}
	return keys, nil
}
