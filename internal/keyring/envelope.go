package keyring

import (
	"crypto/ecdh"
	"crypto/hpke"
)

// An envelope holds an agent's events so that only the service can read them (RFC 9180). It is a stored format: envelopes
// wait on an agent's machine during an outage.
const envelopes Purpose = "envelopes for "

func (k Key) envelopeKey(agent string) hpke.PrivateKey {
	private, err := hpke.DHKEM(ecdh.X25519()).DeriveKeyPair(k.Derive(envelopes + Purpose(agent)))
	if err != nil {
		panic(err) // X25519 takes any 32 bytes
	}
	return private
}

// EnvelopeKey is the public key with which an agent closes envelopes.
func (r *Keyring) EnvelopeKey(agent string) []byte {
	return r.Current().envelopeKey(agent).PublicKey().Bytes()
}

// CloseEnvelope encrypts events for the holder of the keyring.
func CloseEnvelope(envelopeKey, events []byte) ([]byte, error) {
	public, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(envelopeKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, events)
}

// OpenEnvelope fails if the envelope is damaged, or was closed by another agent or for another keyring.
func (r *Keyring) OpenEnvelope(agent string, envelope []byte) (events []byte, ok bool) {
	for _, key := range r.Keys {
		if events, err := hpke.Open(key.envelopeKey(agent), hpke.HKDFSHA256(), hpke.AES256GCM(), nil, envelope); err == nil {
			return events, true
		}
	}
	return nil, false
}
