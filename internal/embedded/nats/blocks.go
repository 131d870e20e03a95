package nats

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/keyring"
)

// checkBlocks finds the one damage that the server does not survive. It believes a message's sequence number
// before it checks the sum, and so a flipped bit there has it fill all memory, without a word.
func checkBlocks(options Options) error {
	streams := streamsDir(options.Dir)
	blocks, _ := fs.Glob(os.DirFS(streams), "*/msgs/*.blk")
	for _, block := range blocks {
		stream, _, _ := strings.Cut(block, "/")
		file := filepath.Join(streams, block)
		at := findLeap(decrypt(file, stream, options.Keys.Current()))
		if at < 0 {
			continue
		}
		if !slices.Contains(options.AcceptLoss, stream) {
			return fmt.Errorf("the stream %[1]s is damaged at byte %[2]d of %[3]s. Restore a backup, or start once with --accept-loss %[1]s",
				stream, at, file)
		}
		options.Log.Error("accepting a loss", "stream", stream, "file", file)
		if err := os.Truncate(file, int64(at)); err != nil {
			return err
		}
	}
	return nil
}

// decrypt returns nil for a block that cannot be opened, which the server notices by itself.
func decrypt(file, stream string, key keyring.Key) []byte {
	name := strings.TrimSuffix(file, ".blk")
	unwrap := wrapper(key, stream+":"+filepath.Base(name))
	wrapped, _ := os.ReadFile(name + ".key")
	if len(wrapped) < unwrap.NonceSize() {
		return nil
	}
	nonce := wrapped[:unwrap.NonceSize()]
	seed, _ := unwrap.Open(nil, nonce, wrapped[len(nonce):], nil)
	block, err := aes.NewCipher(seed)
	if err != nil {
		return nil
	}
	data, _ := os.ReadFile(file)
	cipher.NewCTR(block, nonce).XORKeyStream(data, data)
	return data
}

// findLeap returns where a message is further from the one before than a block has room for, or -1.
// A message begins with its length and its sequence number, whose highest bits are flags.
func findLeap(block []byte) int {
	const (
		shortest, furthest            = 30, 1 << 22
		hasHeaders, erased, tombstone = 1 << 31, 1 << 63, 1 << 62
	)
	var last uint64
	for at := 0; at+shortest <= len(block); {
		length, sequence := int(binary.LittleEndian.Uint32(block[at:])&^hasHeaders), binary.LittleEndian.Uint64(block[at+4:])&^erased
		if length < shortest || at+length > len(block) {
			break
		}
		if sequence&tombstone == 0 {
			if last != 0 && sequence > last+furthest {
				return at
			}
			last = max(last, sequence)
		}
		at += length
	}
	return -1
}
