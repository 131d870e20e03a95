package api

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"mime"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/whoasked/whoasked/internal/adapters/otlp"
	"github.com/whoasked/whoasked/internal/api/tokens"
)

const (
	maxTraceBytes = 64 << 20
	protobuf      = "application/x-protobuf"
	rejection     = "a span needs a trace id and a span id, and a call's arguments must fit in 8 MiB"
)

func (s *Server) connectRoutes() []route {
	receiver := sync.OnceValue(func() *otlp.Receiver {
		receiver := otlp.NewReceiver(s.Pipeline.Publish)
		go s.releaseTraces(receiver)
		return receiver
	})
	return []route{
		{"POST /v1/traces", tokens.Agent, http.StatusOK, func(c call) (any, error) { return s.receiveTraces(c, receiver()) }},
		{"GET /v1/openapi.yaml", "", http.StatusOK, describe},
	}
}

// releaseTraces ends the wait of traces whose request does not come, and of all when the service stops.
func (s *Server) releaseTraces(receiver *otlp.Receiver) {
	for wait := otlp.RequestWait; wait > 0; {
		select {
		case <-time.After(time.Second):
		case <-s.Stopping:
			wait = 0
		}
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		if err := receiver.Release(ctx, time.Now().Add(-wait)); err != nil {
			s.Log.Warn("traces that waited for their request could not be published", "error", err)
		}
		cancel()
	}
}

func (s *Server) receiveTraces(c call, receiver *otlp.Receiver) (any, error) {
	format, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	traces, size, err := readTraces(c, format)
	if err != nil {
		return nil, s.noteRefusal(c.Context(), c.token.Name, size, err)
	}
	rejected, err := receiver.Take(c.Context(), c.token.Name, traces, time.Now())
	switch {
	case err != nil:
		return nil, err
	case format == protobuf:
		c.writer.Header().Set("Content-Type", protobuf)
		_, _ = c.writer.Write(protobufAnswer(rejected))
		return nil, nil
	case rejected == 0:
		return struct{}{}, nil
	}
	return map[string]any{"partialSuccess": map[string]string{"rejectedSpans": strconv.Itoa(rejected), "errorMessage": rejection}}, nil
}

// readTraces words its own errors, since a decoder's quote the input.
func readTraces(c call, format string) (traces ptrace.Traces, size int, err error) {
	decoder := map[string]ptrace.Unmarshaler{protobuf: &ptrace.ProtoUnmarshaler{}, "application/json": &ptrace.JSONUnmarshaler{}}[format]
	encoding := c.Header.Get("Content-Encoding")
	if decoder == nil || encoding != "" && encoding != "identity" && encoding != "gzip" {
		return traces, 0, &problem{http.StatusUnsupportedMediaType, "unsupported_media_type", "send OTLP as application/x-protobuf or application/json, plain or gzipped"}
	}
	body, err := c.body(maxTraceBytes)
	if err == nil && encoding == "gzip" {
		body, err = gunzip(body)
	}
	if err != nil {
		return traces, 0, err
	}
	// The JSON decoder would take a body that is cut off, and has no limit on nesting.
	if format == protobuf || jsontext.Value(body).IsValid(lenient) {
		if traces, err = decoder.UnmarshalTraces(body); err == nil {
			return traces, len(body), nil
		}
	}
	return traces, len(body), invalid("the body is not an OTLP trace export in " + format + "; in JSON, ids are hex")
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

// protobufAnswer is an ExportTraceServiceResponse. The generated type would bring gRPC into every start of the program.
func protobufAnswer(rejected int) []byte {
	if rejected == 0 {
		return nil
	}
	partial := protowire.AppendVarint(protowire.AppendTag(nil, 1, protowire.VarintType), uint64(rejected))
	partial = protowire.AppendString(protowire.AppendTag(partial, 2, protowire.BytesType), rejection)
	return protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), partial)
}
