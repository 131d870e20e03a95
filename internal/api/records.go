package api

import (
	"bufio"
	"net/http"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// streamRecords sends the stored JSON as it is, since a backtest reads a million records.
func (s *Server) streamRecords(c call) (any, error) {
	f, err := s.storedFilter(c)
	if err != nil {
		return nil, err
	}
	which := record.Selection{Agent: f.Agent, MinSeverity: f.MinSeverity, Since: f.Since, Until: f.Until}
	for kind := range strings.FieldsFuncSeq(c.URL.Query().Get("types"), func(r rune) bool { return r == ',' }) {
		which.Types = append(which.Types, schema.Type(kind))
	}
	c.writer.Header().Set("Content-Type", "application/jsonl")
	c.writer.Header().Set("X-Content-Type-Options", "nosniff")
	c.writer.Header().Set("Cache-Control", "no-store")
	out, started := bufio.NewWriterSize(c.writer, 256<<10), false
	err = s.Store.Bodies(c.Context(), which, func(body string) {
		started = true
		_, _ = out.WriteString(body) // a reader that has gone ends the context
		_ = out.WriteByte('\n')
	})
	if err != nil && started {
		s.Log.Warn("a stream of records broke off", "error", err)
		panic(http.ErrAbortHandler) // so that half of the records cannot pass for all
	}
	_ = out.Flush()
	return nil, err
}
