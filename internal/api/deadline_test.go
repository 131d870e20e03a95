package api

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener inside the process, so that the test's clock can stand in for the real one.
type pipes chan net.Conn

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestABodyHasADeadlineAndALongAnswerHasNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := NewHTTPServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := (call{Request: r, writer: w}).body(smallBody); err != nil {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			if time.Sleep(5 * time.Minute); r.Context().Err() != nil {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}), slog.New(slog.DiscardHandler))
		listener := make(pipes)
		go func() { _ = server.Serve(listener) }()
		defer server.Close()

		for body, want := range map[string]int{"{": http.StatusBadRequest, "{}": http.StatusOK} {
			ours, theirs := net.Pipe()
			listener <- theirs
			fmt.Fprintf(ours, "POST / HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n%s", body)
			answer, err := http.ReadResponse(bufio.NewReader(ours), nil)
			if err != nil || answer.StatusCode != want {
				t.Fatalf("the body %s got %v, %v", body, answer, err)
			}
			answer.Body.Close()
			ours.Close()
		}
	})
}
