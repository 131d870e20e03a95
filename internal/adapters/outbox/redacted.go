package outbox

import (
	"crypto/rand"

	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// redacted is for events that cannot be encrypted, since the service's key is not known yet.
func redacted(batch []emit.Event) ([]byte, error) {
	redactor, err := redact.New(redact.Options{Key: []byte(rand.Text())})
	if err != nil {
		return nil, err
	}
	clean := make([]emit.Event, len(batch))
	for i, raw := range batch {
		event, err := schema.Parse(raw.Data)
		if err == nil && len(event.Args) > 0 {
			event.Args, _, err = redactor.JSON(event.Args, nil)
		}
		if err != nil {
			return nil, err
		}
		event.Text, _ = redactor.Text(event.Text, nil)
		event.Origin, _ = redactor.Text(event.Origin, nil)
		if clean[i], err = emit.Encode(event); err != nil {
			return nil, err
		}
	}
	return emit.Lines(clean), nil
}
