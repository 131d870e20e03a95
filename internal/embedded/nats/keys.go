package nats

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/whoasked/whoasked/internal/keyring"
)

func keyIDFile(dir string) string { return filepath.Join(dir, "key-id") }

func streamsDir(dir string) string { return filepath.Join(dir, "jetstream", coreAccount, "streams") }

func serverKey(key keyring.Key) string { return hex.EncodeToString(key.Derive(keyring.Streams)) }

// streamKey returns the key to encrypt with, once the files are under it.
// With a wrong key the server would start with empty streams, so that is refused here.
func streamKey(dir string, keys *keyring.Keyring) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	key := serverKey(keys.Current())
	id, err := os.ReadFile(keyIDFile(dir))
	if errors.Is(err, fs.ErrNotExist) || err == nil && string(id) == keys.Current().ID {
		return key, nil
	}
	if err != nil {
		return "", err
	}
	if _, found := keys.Find(string(id)); !found {
		return "", fmt.Errorf("the streams in %s are encrypted with key %s, which is not in the keyring; restore the keyring from a backup", dir, id)
	}
	return key, rewrapAll(streamsDir(dir), keys)
}

// rewrapAll puts the key of each of the streams' files under the current key, and can be repeated after a crash.
// The server's own conversion (JetStreamOldKey) fails on an empty stream, and loses a block if it is interrupted.
func rewrapAll(streams string, keys *keyring.Keyring) error {
	return fs.WalkDir(os.DirFS(streams), ".", func(path string, _ fs.DirEntry, err error) error {
		name, isKey := strings.CutSuffix(path, ".key")
		if err != nil || !isKey {
			return err
		}
		// The server names what a key is for after its place: STREAM/meta, STREAM/obs/CONSUMER/meta or STREAM/msgs/BLOCK.
		parts := strings.Split(name, "/")
		purpose, last := parts[0], parts[len(parts)-1]
		if last != "meta" {
			purpose += ":" + last
		} else if len(parts) == 4 {
			purpose += "." + parts[2]
		}
		return rewrap(filepath.Join(streams, path), purpose, keys)
	})
}

func rewrap(file, purpose string, keys *keyring.Keyring) error {
	wrapped, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	current := wrapper(keys.Current(), purpose)
	size := current.NonceSize()
	if len(wrapped) < size {
		return nil // a crash came before it was used
	}
	// The nonce stays, since the block's own cipher starts from it.
	nonce, sealed := wrapped[:size:size], wrapped[size:]
	for _, key := range keys.Keys {
		if seed, err := wrapper(key, purpose).Open(nil, nonce, sealed, nil); err == nil {
			return renameio.WriteFile(file, current.Seal(nonce, nonce, seed, nil), 0o600)
		}
	}
	return fmt.Errorf("no key of the keyring opens %s; restore the data folder and its keyring from a backup", file)
}

// wrapper is the cipher with which the server protects one file's key.
func wrapper(key keyring.Key, purpose string) cipher.AEAD {
	mac := hmac.New(sha256.New, []byte(serverKey(key)))
	mac.Write([]byte(coreAccount + purpose))
	block, _ := aes.NewCipher(mac.Sum(nil))                     // the key's length is right
	aead, _ := cipher.NewGCMWithNonceSize(block, aes.BlockSize) // and so is the cipher
	return aead
}
