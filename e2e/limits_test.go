package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

// nested puts content into protobuf fields, the outermost first.
func nested(content []byte, fields ...protowire.Number) []byte {
	if len(fields) == 0 {
		return content
	}
	return protowire.AppendBytes(protowire.AppendTag(nil, fields[0], protowire.BytesType), nested(content, fields[1:]...))
}

func TestWhatIsPastALimitIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	s := st.Start(t, "")
	bot := s.Admin.As("bot", "agent")
	const protobuf, text, tooMany = "application/x-protobuf", "application/json", "send smaller batches"
	empty := func(field protowire.Number) []byte { return bytes.Repeat(nested(nil, field), 500_000) }
	for name, c := range map[string]struct {
		path, format string
		body         []byte
		cause        string
	}{
		"events":          {"/v1/events", text, make([]byte, 40<<20), "larger than 32 MiB"},
		"a check":         {"/v1/check", text, make([]byte, 40<<20), "larger than 8.0 MiB"},
		"empty spans":     {"/v1/traces", protobuf, nested(empty(2), 1, 2), tooMany},
		"empty resources": {"/v1/traces", protobuf, empty(1), tooMany},
		"empty values":    {"/v1/logs", protobuf, nested(empty(1), 1, 2, 2, 5, 5), tooMany},
		"JSON spans":      {"/v1/traces", text, []byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[` + strings.Repeat("{},", 50_000) + `{}]}]}]}`), tooMany},
	} {
		// Like most clients, this one reads only when it has written all.
		conn, err := net.Dial("tcp", strings.TrimPrefix(bot.HTTP, "http://"))
		st.Must(t, err)
		request, err := http.NewRequest(post, bot.HTTP+c.path, bytes.NewReader(c.body))
		st.Must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + bot.Token}, "Content-Type": {c.format}}
		st.Must(t, request.Write(conn))
		response, err := http.ReadResponse(bufio.NewReader(conn), request)
		st.Must(t, err)
		answer, _ := io.ReadAll(response.Body)
		st.Must(t, errors.Join(response.Body.Close(), conn.Close()))
		same(t, name+": "+string(answer), response.StatusCode == http.StatusRequestEntityTooLarge && bytes.Contains(answer, []byte(c.cause)), true)
	}
}
