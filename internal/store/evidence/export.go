package evidence

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Export is all that the log held of one session when Checkpoint was signed.
type Export struct {
	Agent      string         `json:"agent"`
	Session    string         `json:"session"`
	Exported   time.Time      `json:"exported"`
	Rows       []ExportedRow  `json:"rows"`
	Checkpoint jsontext.Value `json:"checkpoint"`
}

// ExportedRow is a record and its place in the chain.
type ExportedRow struct {
	Partition uint64         `json:"partition"`
	Seq       uint64         `json:"seq"`
	Hash      Hash           `json:"hash"`
	Record    jsontext.Value `json:"record"`
}

// Sign returns the export file, signed as a whole.
func (e Export) Sign(key ed25519.PrivateKey) ([]byte, error) {
	data, err := sign(exportFormat, e, key, jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// VerifyExport checks an export file. A file that was changed gives a problem; one
// that is no export at all, or whose key is not among keys, gives an error.
func VerifyExport(data []byte, keys []ed25519.PublicKey) (Report, error) {
	var export Export
	signed, err := parse(exportFormat, data)
	if err == nil {
		err = signed.open(keys, &export)
	}
	switch {
	case errors.Is(err, errSignature):
		return Report{Problems: []Problem{{Kind: Changed, Detail: "the file was changed after it was signed"}}}, nil
	case err != nil:
		return Report{}, fmt.Errorf("the export cannot be verified: %w", err)
	}
	return Report{OK: true, Rows: uint64(len(export.Rows)), Checkpoints: 1, Signed: export.Exported,
		Agent: export.Agent, Session: export.Session}, nil
}
