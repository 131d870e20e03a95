package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"slices"
)

// Seal encrypts and authenticates data for one audience.
func (r *Keyring) Seal(data []byte, audience string) []byte {
	return r.Current().sealer().Seal(nil, nil, data, []byte(audience))
}

// Unseal opens what any generation sealed for this audience.
func (r *Keyring) Unseal(sealed []byte, audience string) ([]byte, bool) {
	for _, key := range slices.Backward(r.Keys) {
		if data, err := key.sealer().Open(nil, nil, sealed, []byte(audience)); err == nil {
			return data, true
		}
	}
	return nil, false
}

func (k Key) sealer() cipher.AEAD {
	block, err := aes.NewCipher(k.Derive(seals))
	if err != nil {
		panic(err) // only for a key of the wrong length
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // only for a cipher other than AES
	}
	return sealer
}
