package api

import (
	"bytes"
	"compress/gzip"
	"io"
	"mime"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whoasked/whoasked/internal/adapters/otlp"
	"github.com/whoasked/whoasked/internal/api/tokens"
)

const (
	maxTraceBytes = 64 << 20
	protobuf      = "application/x-protobuf"
	rejection     = "a span needs a trace id and a span id, and a call's arguments must fit in 8 MiB and in the NATS server's max_payload"
)

// signal is one kind of OTLP data.
type signal[T any] struct {
	// name is the signal's in errors, and rejectedKey its count's in a JSON answer.
	name, rejectedKey string
	decoders          map[string]func([]byte) (T, error)
	shape             *otlp.Signal
	read              func(data T, maxPayload int) *otlp.Export
}

var (
	traceSignal = signal[ptrace.Traces]{"trace", "rejectedSpans", map[string]func([]byte) (ptrace.Traces, error){
		protobuf: new(ptrace.ProtoUnmarshaler).UnmarshalTraces, "application/json": new(ptrace.JSONUnmarshaler).UnmarshalTraces,
	}, otlp.Traces, otlp.ReadTraces}
	logSignal = signal[plog.Logs]{"log", "rejectedLogRecords", map[string]func([]byte) (plog.Logs, error){
		protobuf: new(plog.ProtoUnmarshaler).UnmarshalLogs, "application/json": new(plog.JSONUnmarshaler).UnmarshalLogs,
	}, otlp.Logs, otlp.ReadLogs}
)

func (s *Server) connectRoutes() []route {
	return []route{
		{"POST /v1/traces", tokens.Agent, http.StatusOK, func(c call) (any, error) { return traceSignal.receive(s, c) }},
		{"POST /v1/logs", tokens.Agent, http.StatusOK, func(c call) (any, error) { return logSignal.receive(s, c) }},
		{"GET /v1/openapi.yaml", "", http.StatusOK, describe},
	}
}

// receive answers once the export is durable.
func (kind signal[T]) receive(s *Server, c call) (any, error) {
	format, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	decoded, size, err := kind.decode(c, format)
	if err != nil {
		return nil, s.noteRefusal(c.Context(), c.token.Name, size, err)
	}
	export := kind.read(decoded, int(s.MaxPayload()))
	data, err := export.Encode()
	if err == nil && data != nil {
		err = s.Pipeline.Export(c.Context(), c.token.Name, data)
	}
	if err != nil {
		return nil, err
	}
	s.OnOTLP(export.Used, export.Ignored)
	switch {
	case format == protobuf:
		c.writer.Header().Set("Content-Type", protobuf)
		_, _ = c.writer.Write(protobufAnswer(export.Rejected))
		return nil, nil
	case export.Rejected == 0:
		return struct{}{}, nil
	}
	return map[string]any{"partialSuccess": map[string]string{kind.rejectedKey: strconv.Itoa(export.Rejected), "errorMessage": rejection}}, nil
}

// decode words its own errors, since a decoder's quote the input.
func (kind signal[T]) decode(c call, format string) (decoded T, size int, err error) {
	decoder := kind.decoders[format]
	encoding := c.Header.Get("Content-Encoding")
	if decoder == nil || encoding != "" && encoding != "identity" && encoding != "gzip" {
		return decoded, 0, &problem{http.StatusUnsupportedMediaType, "unsupported_media_type", "send OTLP as application/x-protobuf or application/json, plain or gzipped"}
	}
	body, err := c.body(maxTraceBytes)
	if err == nil && encoding == "gzip" {
		body, err = gunzip(body)
	}
	if err != nil {
		return decoded, 0, err
	}
	if err := kind.shape.Weigh(body, format != protobuf); err != nil {
		return decoded, len(body), &problem{http.StatusRequestEntityTooLarge, "too_large", err.Error()}
	}
	// The JSON decoder would take a body that is cut off, and has no limit on nesting.
	if format == protobuf || jsontext.Value(body).IsValid(lenient) {
		if decoded, err = decoder(body); err == nil {
			return decoded, len(body), nil
		}
	}
	return decoded, len(body), invalid("the body is not an OTLP " + kind.name + " export in " + format + "; in JSON, ids are hex")
}

func gunzip(compressed []byte) (body []byte, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(reader, maxTraceBytes+1))
	}
	switch {
	case err != nil:
		return nil, invalid("the body is not valid gzip")
	case len(body) > maxTraceBytes:
		return nil, &problem{http.StatusRequestEntityTooLarge, "too_large", "the request is larger than 64 MiB when decompressed"}
	}
	return body, nil
}

// protobufAnswer is an ExportTraceServiceResponse, or the same for logs.
// The generated type would bring gRPC into every start of the program.
func protobufAnswer(rejected int) []byte {
	if rejected == 0 {
		return nil
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), rejection)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}
