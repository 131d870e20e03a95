package api

import (
	"bufio"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/report/ocsf"
	"github.com/whoasked/whoasked/internal/store"
)

const (
	feedPoll = 2 * time.Second
	// feedQuiet is how long a feed may be silent. An empty line then shows both ends that the other is there.
	feedQuiet = 20 * time.Second
)

// feed streams the stored records as JSON Lines. When it breaks off, the reader goes on from the last cursor.
func (s *Server) feed(c call) (any, error) {
	query := c.URL.Query()
	format, follow := query.Get("format"), query.Get("follow")
	switch {
	case !slices.Contains([]string{"", "jsonl", "ocsf"}, format):
		return nil, invalid("format: must be jsonl or ocsf")
	case !slices.Contains([]string{"", "true", "false"}, follow):
		return nil, invalid("follow: must be true or false")
	}
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	cursor, err := store.ParseFeedCursor(f.Cursor)
	if err == nil {
		err = s.Store.CheckFeedCursor(c.Context(), &cursor)
	}
	if err != nil {
		return nil, err
	}
	c.writer.Header().Set("Content-Type", "application/jsonl")
	c.writer.Header().Set("Cache-Control", "no-store")
	c.writer.Header().Set("X-Accel-Buffering", "no") // nginx would hold the lines back
	stream := feedStream{Server: s, call: c, since: f.Since, cursor: cursor, ocsf: format == "ocsf", out: bufio.NewWriterSize(c.writer, 64<<10)}
	ctx, cancel := s.untilStopping(c.Context())
	defer cancel()
	_ = http.NewResponseController(c.writer).SetReadDeadline(time.Time{})
	if err = stream.send(ctx, f); err == nil && follow == "true" {
		err = stream.follow(ctx)
	}
	if err != nil {
		panic(http.ErrAbortHandler) // a clean end would say that the reader has everything
	}
	return nil, nil
}

// The store has checked each record for duplicate names, which is not cheap.
var feedEncoding = json.JoinOptions(lenient, json.Deterministic(true), jsontext.EscapeForJS(true), jsontext.AllowDuplicateNames(true))

type feedStream struct {
	*Server
	call   call
	since  time.Time
	cursor store.FeedCursor
	ocsf   bool
	out    *bufio.Writer
}

func (s *feedStream) send(ctx context.Context, f store.Filter) error {
	err := s.Store.Feed(ctx, f, &s.cursor, func(next store.Fed) error {
		var line any = next
		if s.ocsf {
			event := ocsf.Activity(next.Record, next.UID)
			event.Unmapped, line = next, event
		}
		if err := json.MarshalWrite(s.out, line, feedEncoding); err != nil {
			return err
		}
		return s.out.WriteByte('\n')
	})
	if err == nil {
		err = s.out.Flush()
	}
	if err != nil {
		return err
	}
	return http.NewResponseController(s.call.writer).Flush()
}

// follow ends only with an error. It checks the token at each turn, since that may be removed or expire meanwhile.
func (s *feedStream) follow(ctx context.Context) (err error) {
	var seen uint64
	for looked := time.Now(); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(feedPoll):
		}
		if s.call.token, err = s.authorise(s.call.Request, tokens.Viewer); err != nil {
			return err
		}
		s.catchUp(s.call)
		changes, err := s.Store.Changes(ctx)
		if err != nil {
			return err
		}
		quiet := time.Since(looked) > feedQuiet
		if changes == seen && !quiet {
			continue
		}
		f, err := s.reportFilter(s.call)
		if err != nil {
			return err
		}
		if quiet {
			_ = s.out.WriteByte('\n') // send reports a broken connection
		}
		f.Since, seen, looked = s.since, changes, time.Now()
		if err := s.send(ctx, f); err != nil {
			return err
		}
	}
}
