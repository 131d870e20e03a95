package transcript

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// isEvent recognises whoasked's own format.
func isEvent(v value) bool {
	switch schema.Type(v.kind) {
	case schema.Request, schema.Source, schema.Action, schema.Decision, schema.Plan:
		return !v.Has("sessionId")
	case schema.Message:
		return v.Has("session") || !v.Has("content")
	}
	return false
}

func (f *file) event(data jsontext.Value) error {
	data = data.Clone()
	if bytes.ContainsAny(data, "\r\n") {
		_ = data.Compact(convert.Lenient) // the framer has checked the syntax
	}
	event, err := schema.Parse(data)
	if err != nil {
		return err
	}
	if event.ID == "" {
		_ = data.Compact(convert.Lenient)
		event.ID = "e" + strconv.Itoa(f.values) + "-" + convert.Digest(string(data))
		if data, err = event.Encode(); err != nil {
			return err
		}
	}
	f.send(Item{Event: event, Raw: data})
	return nil
}
