package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
)

// harms are done to the folder of one stream.
var harms = map[string]func(t *testing.T, dir string){
	"removed":          func(t *testing.T, dir string) { must(t, os.RemoveAll(dir)) },
	"messages removed": func(t *testing.T, dir string) { must(t, os.RemoveAll(filepath.Join(dir, "msgs"))) },
	"settings garbled": func(t *testing.T, dir string) { rewrite(t, filepath.Join(dir, "meta.inf"), garble) },
	"garbled":          func(t *testing.T, dir string) { rewrite(t, filepath.Join(dir, "msgs", "*.blk"), garble) },
	"cut short": func(t *testing.T, dir string) {
		rewrite(t, filepath.Join(dir, "msgs", "*.blk"), func(data []byte) []byte { return data[:len(data)/2] })
	},
}

func garble(data []byte) []byte {
	data[len(data)/2] ^= 0xff
	return data
}

func rewrite(t *testing.T, pattern string, change func([]byte) []byte) {
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatal("there is no", pattern)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, change(data), 0o600))
	}
}

func (r *rig) revokeAll() {
	_, err := r.Broadcast(r.t.Context(), gate.Command{Revoke: &gate.Revoke{Revocation: record.Revocation{ID: "rv-all", Scope: record.Scope{All: true}}}})
	must(r.t, err)
}

// harm stops everything, and does something to a stream's files.
func (r *rig) harm(stream string, harm func(*testing.T, string)) {
	r.halt()
	r.Node = nil
	r.server.Close()
	harm(r.t, filepath.Join(r.dir, "jetstream", "WHOASKED", "streams", stream))
}

// expectRefusal starts the server and the pipeline twice, since a first start may tidy the files.
func (r *rig) expectRefusal(stream string) {
	r.t.Helper()
	for start := range 2 {
		err := r.startBoth()
		if text := fmt.Sprint(err); !strings.Contains(text, "the stream "+stream+" is ") || !strings.Contains(text, "--accept-loss "+stream) {
			r.t.Fatalf("start %d: %v", start+1, err)
		}
		r.server.Close()
	}
}

func TestDamageStopsEveryStartUntilItIsAccepted(t *testing.T) {
	for stream, kinds := range map[string][]string{
		streams.Events:        {"removed", "messages removed", "settings garbled"},
		streams.Journal:       {"removed", "messages removed", "settings garbled", "garbled", "cut short"},
		streams.Snapshots:     {"removed", "messages removed"},
		streams.CursorsStream: {"removed", "messages removed"},
	} {
		for _, kind := range kinds {
			t.Run(stream+" "+kind, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, func(c *config.Config) { c.Sessions.Memory = 1 }) // which makes a snapshot at once
				r.plant("before")
				r.expectCaught("before")
				r.revokeAll()
				stored := len(r.records())
				r.harm(stream, harms[kind])
				r.expectRefusal(stream)

				r.acceptLoss = []string{stream}
				r.startServer()
				r.restart()
				r.acceptLoss = nil
				r.restart()
				r.plant("after")
				if now := len(r.records()); now != stored+2 {
					t.Errorf("%d records before the loss, and %d after two more", stored, now)
				}
				view, err := r.Query(t.Context(), gate.Query{Revocations: true})
				must(t, err)
				if kept := len(view.Revocations) > 0; kept != (streams.Losses[stream] != streams.Losses[streams.Journal]) {
					t.Errorf("the revocations are %+v", view.Revocations)
				}
			})
		}
	}
}

func TestALostEndOfTheJournalShowsThoughNoFollowerHadReadIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.stuck.Store(true)
	r.restart()
	r.revokeAll()
	eventually(t, "the raw events to be trimmed", func() bool {
		events, err := r.StateOf(t.Context(), streams.Events)
		return err == nil && events.Msgs == 0
	})
	r.harm(streams.Journal, harms["cut short"])
	r.acceptLoss = []string{streams.Events}
	r.expectRefusal(streams.Journal)
}
