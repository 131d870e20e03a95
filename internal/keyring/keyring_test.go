package keyring

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOldKeysStillReadAfterARotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keyring.json")
	ring, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	digest, sealed := ring.Digest([]byte("ab"), []byte("c")), ring.Seal([]byte("mandate"), "helper")
	ring.Rotate()
	if err := ring.Save(path); err != nil {
		t.Fatal(err)
	}
	if ring, err = Create(path); err != nil || len(ring.Keys) != 2 {
		t.Fatalf("the existing keyring was not kept: %v", err)
	}
	if !ring.Matches(digest, []byte("ab"), []byte("c")) || ring.Matches(digest, []byte("a"), []byte("bc")) || ring.Digest([]byte("ab"), []byte("c")) == digest {
		t.Error("digests do not follow their key and parts")
	}
	data, ok := ring.Unseal(sealed, "helper")
	if _, stolen := ring.Unseal(sealed, "other"); !ok || string(data) != "mandate" || stolen {
		t.Error("a seal does not follow its audience")
	}
	if keys, err := ParsePublicPEM(ring.PublicPEM()); err != nil || len(keys) != 2 || !keys[1].Equal(ring.Current().Signer().Public()) {
		t.Errorf("public keys: %v", err)
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}
