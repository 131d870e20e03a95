package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/store"
)

// smallBody is the limit of every request that carries no event.
const smallBody = 64 << 10

var lenient = jsontext.AllowInvalidUTF8(true)

// problem is an error with its HTTP form.
type problem struct {
	Status  int    `json:"-"`
	Code    string `json:"error"`
	Message string `json:"message"`
}

func (p *problem) Error() string { return p.Message }

func invalid(message string) *problem {
	return &problem{http.StatusBadRequest, "invalid_request", message}
}

func notFound(message string) *problem { return &problem{http.StatusNotFound, "not_found", message} }

// refused turns the gate's answer to an operator into an error, if it is one.
func refused(answer gate.Answer, err error) error {
	switch {
	case err != nil || answer.Error == "":
		return err
	case answer.Error == gate.Unknown:
		return &problem{http.StatusNotFound, answer.Error, answer.Message}
	case answer.Error == gate.Forbidden:
		return &problem{http.StatusForbidden, answer.Error, answer.Message}
	}
	return &problem{http.StatusConflict, answer.Error, answer.Message}
}

var knownErrors = []struct {
	err    error
	status int
	code   string
}{
	{pipeline.ErrFlood, http.StatusTooManyRequests, "too_many_events"},
	{pipeline.ErrFull, http.StatusServiceUnavailable, "storage_full"},
	{pipeline.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	{pipeline.ErrStopping, http.StatusServiceUnavailable, "unavailable"},
	{store.ErrBadCursor, http.StatusBadRequest, "invalid_request"},
	{store.ErrCursorAhead, http.StatusConflict, "cursor_ahead"},
	{store.ErrNoSession, http.StatusNotFound, "not_found"},
	{store.ErrAmbiguous, http.StatusBadRequest, "invalid_request"},
	{store.ErrUnsigned, http.StatusConflict, "unsigned"},
	{store.ErrTampered, http.StatusConflict, "tampered"},
	{signin.ErrEnded, http.StatusUnauthorized, "unauthorized"},
	{signin.ErrRefused, http.StatusForbidden, "sign_in_refused"},
	{tokens.ErrUnknown, http.StatusUnauthorized, "unauthorized"},
	{tokens.ErrChanged, http.StatusConflict, "changed"},
	{tokens.ErrInvalid, http.StatusBadRequest, "invalid_request"},
	{tokens.ErrExists, http.StatusConflict, "exists"},
	{tokens.ErrLastAdmin, http.StatusConflict, "last_admin"},
	{tokens.ErrNotFound, http.StatusNotFound, "not_found"},
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	// A message can name a key of the sender's JSON, and a key can be a secret.
	message, _ := s.Policy().Redactor.Text(err.Error(), nil)
	p, ours := errors.AsType[*problem](err)
	for _, known := range knownErrors {
		if errors.Is(err, known.err) {
			p, ours = &problem{Status: known.status, Code: known.code}, true
		}
	}
	var ended string
	if end, ok := errors.AsType[*tokens.Ended](err); ok {
		p, ours, ended = &problem{Status: http.StatusUnauthorized, Code: "unauthorized"}, true, end.How
	}
	if !ours {
		if !errors.Is(r.Context().Err(), context.Canceled) {
			s.Log.Warn("a request failed", "route", r.Pattern, "error", message)
		}
		p, message = &problem{Status: http.StatusServiceUnavailable, Code: "unavailable"}, message+"; try again"
	}
	switch p.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	send(w, p.Status, struct {
		problem
		Ended string `json:"ended,omitzero"`
	}{problem{Code: p.Code, Message: message}, ended})
}

func send(w http.ResponseWriter, status int, value any) {
	data, err := json.Marshal(value, lenient, json.Deterministic(true), jsontext.EscapeForHTML(true))
	if err != nil {
		status, data = http.StatusInternalServerError, []byte(`{"error":"internal_error","message":"the answer could not be encoded"}`)
	}
	sendBytes(w, status, append(data, '\n'))
}

func sendBytes(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(data)
}

// body keeps nothing of an oversized request whose length is declared.
func (c call) body(limit int64) ([]byte, error) {
	tooLarge := &problem{http.StatusRequestEntityTooLarge, "too_large", "the request is larger than " + humanize.IBytes(uint64(limit))}
	if c.ContentLength > limit {
		if c.Header.Get("Expect") == "" { // otherwise the sender waits to be asked for it
			c.discard()
		}
		return nil, tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(c.writer, c.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		c.discard()
		return nil, tooLarge
	}
	if err != nil {
		return nil, invalid("the request's body was cut off, or took over a minute to arrive")
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

// discard lets a sender finish, since many read the answer only then, and would see a broken pipe instead.
func (c call) discard() {
	const patience = 5 * time.Second
	_ = http.NewResponseController(c.writer).SetReadDeadline(time.Now().Add(patience))
	_, _ = io.Copy(io.Discard, c.Body)
}

// decode reads a JSON body. Its errors name the field and quote no value.
func (c call) decode(limit int64, into any, options ...json.Options) error {
	data, err := c.body(limit)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(data, into, append(options, lenient)...); err == nil {
		return nil
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
		if errors.Is(err, json.ErrUnknownName) {
			return invalid(semantic.JSONPointer.LastToken() + ": is not a field of this request")
		}
		return invalid(semantic.JSONPointer.LastToken() + ": has the wrong type")
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return invalid("a key appears twice")
	}
	return invalid("the body must be one JSON object")
}

// exact is for operators' requests, where a misspelt field would silently widen or drop something.
var exact = json.RejectUnknownMembers(true)
