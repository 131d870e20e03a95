package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/retry"
	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

// feedSilence is three times what the service lets pass without a line.
const feedSilence = time.Minute

// follower is `events --follow`.
type follower struct {
	follow                    bool
	format, start, cursorFile string
	// cursor moves only after a line is written, so a crash can repeat lines and cannot lose one.
	cursor atomic.Value
}

func (f *follower) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.follow, "follow", false, "print every record from the beginning, --since or a cursor, and wait for more")
	cmd.Flags().StringVar(&f.format, "format", "", "with --follow: jsonl, which --json also gives, or ocsf")
	cmd.Flags().StringVar(&f.start, "cursor", "", "with --follow: go on after the line that had this cursor")
	cmd.Flags().StringVar(&f.cursorFile, "cursor-file", "", "with --follow: keep the cursor in this file, and go on from it")
}

func (f *follower) asked() bool { return f.follow || f.format+f.start+f.cursorFile != "" }

// run waits out any outage. It ends on a signal, or when the service refuses the token or the query.
func (f *follower) run(in invocation, query url.Values) (err error) {
	if !f.follow {
		return errors.New("--format, --cursor and --cursor-file go with --follow")
	}
	if err := f.load(); err != nil {
		return err
	}
	if in.asJSON || !isTerminal(in.out) {
		f.format = cmp.Or(f.format, "jsonl")
	}
	query.Set("follow", "true")
	query.Set("format", f.format)
	if ago, err := config.ParseDuration(query.Get("since")); err == nil { // it must not move on during an outage
		query.Set("since", time.Now().Add(-ago).Format(time.RFC3339))
	}
	ctx, stop := signal.NotifyContext(in.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return f.keepCursor(ctx) })
	both.Go(func() error {
		complaints := rate.Sometimes{Interval: time.Minute}
		err := retry.Do(ctx, 200*time.Millisecond, 3*time.Second, func() error {
			err := f.read(ctx, in, query)
			if _, own := errors.AsType[*fs.PathError](err); own || remote.Lasting(err) || ctx.Err() != nil {
				return backoff.Permanent(err)
			}
			complaints.Do(func() { fmt.Fprintf(in.cmd.ErrOrStderr(), "whoasked: %s; trying again\n", visible.Line(err.Error())) })
			dir, _ := in.cmd.Flags().GetString("data")
			if service, err := remote.FindAsPerson(dir); err == nil { // a local service may come back on another port
				in.Service = service
			}
			return err
		})
		if ctx.Err() == nil {
			return err
		}
		return nil
	})
	err = both.Wait()
	return cmp.Or(err, f.save())
}

func (f *follower) load() error {
	if f.cursor.Store(f.start); f.cursorFile == "" || f.start != "" {
		return nil
	}
	text, err := config.ReadText(f.cursorFile)
	if f.cursor.Store(strings.TrimSpace(string(text))); errors.Is(err, fs.ErrNotExist) {
		return f.save() // a folder that cannot be written shows before the first line
	}
	return err
}

func (f *follower) keepCursor(ctx context.Context) error {
	for saved := f.cursor.Load(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		if now := f.cursor.Load(); now != saved {
			if err := f.save(); err != nil {
				return err
			}
			saved = now
		}
	}
}

func (f *follower) save() error {
	if f.cursorFile == "" {
		return nil
	}
	if err := maybe.WriteFile(f.cursorFile, fmt.Appendln(nil, f.cursor.Load()), 0o600); err != nil {
		return fmt.Errorf("saving the cursor: %w", err)
	}
	return nil
}

// read prints the feed until it breaks off, and never returns nil.
func (f *follower) read(ctx context.Context, in invocation, query url.Values) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(feedSilence, cancel)
	defer silence.Stop()
	query.Set("cursor", f.cursor.Load().(string))
	return cmp.Or(in.Lines(ctx, "/v1/feed?"+query.Encode(), func(line []byte) error {
		silence.Stop() // the reader of our output may take its time
		defer silence.Reset(feedSilence)
		if len(line) == 0 {
			return nil
		}
		return f.print(in.out, line)
	}), errors.New("the feed has ended"))
}

func (f *follower) print(w io.Writer, line []byte) (err error) {
	var fed struct {
		Cursor   string `json:"cursor"`
		Unmapped struct {
			Cursor string `json:"cursor"`
		} `json:"unmapped"`
	}
	if err := json.Unmarshal(line, &fed); err != nil || fed.Cursor+fed.Unmapped.Cursor == "" {
		return errors.New("the service did not answer with a feed")
	}
	var r record.Record
	if f.format == "" && json.Unmarshal(line, &r) == nil {
		_, err = fmt.Fprintln(w, visible.Line(strings.Join(eventRow(r), "  ")))
	} else {
		_, err = fmt.Fprintf(w, "%s\n", visible.JSON(line))
	}
	if err == nil {
		f.cursor.Store(fed.Cursor + fed.Unmapped.Cursor)
	}
	return err
}
