package ingest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/ingest/internal/traces"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/pipeline"
)

// counter numbers the exports, so its events show whether it got each once and in order.
type counter int

func newCounter(state []byte) (pipeline.Translator, error) {
	taken, _ := strconv.Atoi(string(state))
	return new(counter(taken)), nil
}

func (c *counter) Take(agent string, export []byte, _ time.Time) (map[string][]pipeline.Event, error) {
	if string(export) == "poison" {
		panic("cannot be translated")
	}
	*c++
	return map[string][]pipeline.Event{agent: {source("s", fmt.Sprint(int(*c), "-", len(export)), "text")}}, nil
}

func (*counter) Due(time.Time) bool                            { return false }
func (*counter) Release(time.Time) map[string][]pipeline.Event { return nil }
func (c *counter) Save() ([]byte, error)                       { return []byte(strconv.Itoa(int(*c))), nil }

func TestEachExportIsTranslatedOnceAcrossRestarts(t *testing.T) {
	r := newRig(t, nil)
	large := make([]byte, 10<<20) // more than one message holds
	_, _ = rand.Read(large)
	for _, export := range [][]byte{large, []byte("poison"), []byte("a")} {
		must(t, r.Export(t.Context(), "bot", export))
	}
	eventually(t, "the raw export to be purged", func() bool {
		state, err := r.StateOf(t.Context(), streams.Traces)
		return err == nil && state.Bytes < 1<<20
	})
	for _, export := range []string{"bb", "ccc"} {
		must(t, r.Export(t.Context(), "bot", []byte(export)))
		r.records()
		r.restart()
	}
	r.wantIDs("1-10485760", "2-1", "3-2", "4-3")
}

func TestAnotherWorkerGoesOnWithTheTraces(t *testing.T) {
	r := newRig(t, nil)
	options := r.options
	r.halt()
	options.Shared = true
	var workers []*Node
	for range 2 {
		var err error
		options.Conn, err = r.server.Connect()
		must(t, err)
		started, err := Start(t.Context(), options)
		must(t, err)
		workers = append(workers, started)
	}
	// This is how duties are shared out.
	slices.SortFunc(workers, func(a, b *Node) int { return strings.Compare(a.id, b.id) })
	holder := slices.IndexFunc(r.duties(), func(d duty) bool { return d.name == "traces" }) % 2
	r.Node = workers[1-holder]
	eventually(t, "the workers to meet", func() bool { return workers[0].members.Load() == 2 && workers[1].members.Load() == 2 })
	for _, worker := range slices.Concat(workers, workers) {
		must(t, worker.Export(t.Context(), "bot", []byte("a")))
		r.records()
	}
	workers[holder].Conn.Close()
	workers[holder].Close()
	must(t, r.Export(t.Context(), "bot", []byte("a")))
	r.wantIDs("1-1", "2-1", "3-1", "4-1", "5-1")
}

func (r *rig) wantIDs(want ...string) {
	r.t.Helper()
	var ids []string
	for _, stored := range r.records() {
		ids = append(ids, stored.ID)
	}
	if !slices.Equal(ids, want) {
		r.t.Errorf("got %v, want %v", ids, want)
	}
}

func TestAFullTracesStreamRefusesAndRecovers(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Limits.EventsStream = 64 << 10 })
	export := make([]byte, 100<<10)
	_, _ = rand.Read(export)
	eventually(t, "a refusal", func() bool { return errors.Is(r.Export(t.Context(), "bot", export), pipeline.ErrFull) })
	eventually(t, "room", func() bool { return r.Export(t.Context(), "bot", []byte("a")) == nil })
}

func TestLostTracesStopEveryStartUntilThatIsAccepted(t *testing.T) {
	for _, kind := range []string{"removed", "messages removed"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			must(t, r.Export(t.Context(), "bot", []byte("a")))
			eventually(t, "a checkpoint", func() bool {
				reached, err := r.ReadCursor(t.Context(), traces.ReachedKey)
				return err == nil && reached.Sequence > 0
			})
			r.harm(streams.Traces, harms[kind])
			r.expectRefusal(streams.Traces)
			r.acceptLoss = []string{streams.Traces}
			r.startServer()
			r.restart()
			must(t, r.Export(t.Context(), "bot", []byte("bb")))
			r.wantIDs("1-1", "1-2")
		})
	}
}

// NATS cannot open a stream again if it is killed while it writes the stream's settings.
func TestAStartRewritesNoStreamsSettings(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	settings := func() map[string]string {
		must(t, r.Export(t.Context(), "bot", []byte("a")))
		r.records()
		all := map[string]string{}
		files, _ := filepath.Glob(filepath.Join(r.dir, "jetstream", "*", "streams", "*", "meta.sum"))
		for _, file := range files {
			sum, err := os.ReadFile(file)
			must(t, err)
			all[filepath.Base(filepath.Dir(file))] = string(sum)
		}
		return all
	}
	before := settings()
	r.halt()
	r.Node = nil
	r.server.Close()
	r.startServer()
	r.restart()
	if after := settings(); len(before) != 6 || !maps.Equal(before, after) {
		t.Errorf("%v became %v", before, after)
	}
}
