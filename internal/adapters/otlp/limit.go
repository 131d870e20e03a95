package otlp

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
)

// ErrTooMany refuses an export before it is decoded. An empty span takes two bytes, and hundreds once it is decoded.
var ErrTooMany = errors.New("the export has over 100,000 spans or log records, or nests them too deeply, " +
	"or has more parts than their content explains; send smaller batches")

const (
	mostRecords = 100_000
	deepest     = 200
	// Decoded, a span or log record takes about recordCost bytes, and any other part up to partCost.
	recordCost, partCost = 1000, 64
	// An export may take costPerByte times its size, and a small one freeCost.
	costPerByte, freeCost = 12, 1 << 20
)

// Signal is the shape of an OTLP message: for each field that holds another message, that one's shape.
type Signal struct {
	record bool
	fields map[protowire.Number]*Signal
}

// The signals.
var Traces, Logs = signals()

func signals() (traces, logs *Signal) {
	type fields = map[protowire.Number]*Signal
	of := func(f fields) *Signal { return &Signal{fields: f} }
	value := &Signal{}
	pair := of(fields{2: value})
	value.fields = fields{5: of(fields{1: value}), 6: of(fields{1: pair})}
	request := func(record fields) *Signal {
		scoped := of(fields{1: of(fields{3: pair}), 2: {record: true, fields: record}})
		const deprecatedScope = 1000
		return of(fields{1: of(fields{1: of(fields{1: pair, 3: {}}), 2: scoped, deprecatedScope: scoped})})
	}
	return request(fields{9: pair, 11: of(fields{3: pair}), 13: of(fields{4: pair})}), request(fields{5: value, 6: pair})
}

// weight adds up what an export would take in memory.
type weight struct{ records, cost, most int }

func (w *weight) add(record bool, depth int) error {
	if w.cost += partCost; record {
		w.records, w.cost = w.records+1, w.cost+recordCost
	}
	if w.records > mostRecords || w.cost > w.most || depth > deepest {
		return ErrTooMany
	}
	return nil
}

// Weigh returns ErrTooMany or nil. It leaves malformed input to the decoder.
func (s *Signal) Weigh(body []byte, isJSON bool) error {
	w := &weight{most: freeCost + costPerByte*len(body)}
	if isJSON {
		return w.json(body)
	}
	return w.protobuf(s, body, 0)
}

func (w *weight) protobuf(shape *Signal, message []byte, depth int) error {
	err := w.add(shape.record, depth)
	for err == nil && len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if inner := shape.fields[number]; inner != nil && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			content, _ := protowire.ConsumeBytes(message[tag:])
			err = w.protobuf(inner, content, depth+1)
		}
		message = message[size:]
	}
	return err
}

// json knows a record by its depth: in lists in the request, its resources and their scopes.
func (w *weight) json(body []byte) (err error) {
	const recordDepth = 6
	in := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for err == nil {
		depth := in.StackDepth()
		parent, _ := in.StackIndex(depth)
		token, malformed := in.ReadToken()
		if malformed != nil {
			break
		}
		if kind := token.Kind(); kind == '{' || parent == '[' && kind != ']' {
			err = w.add(depth == recordDepth && parent == '[', depth)
		}
	}
	return err
}
