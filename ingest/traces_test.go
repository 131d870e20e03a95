package ingest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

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
		state, err := r.stateOf(t.Context(), tracesStream)
		return err == nil && state.Bytes < 1<<20
	})
	for _, export := range []string{"bb", "ccc"} {
		must(t, r.Export(t.Context(), "bot", []byte(export)))
		r.records()
		r.restart()
	}
	var ids []string
	for _, stored := range r.records() {
		ids = append(ids, stored.ID)
	}
	if want := []string{"1-10485760", "2-1", "3-2", "4-3"}; !slices.Equal(ids, want) {
		t.Errorf("got %v, want %v", ids, want)
	}
}

func TestAFullTracesStreamRefusesAndRecovers(t *testing.T) {
	r := newRig(t, func(c *config.Config) { c.Limits.EventsStream = 64 << 10 })
	export := make([]byte, 100<<10)
	_, _ = rand.Read(export)
	eventually(t, "a refusal", func() bool { return errors.Is(r.Export(t.Context(), "bot", export), pipeline.ErrFull) })
	eventually(t, "room", func() bool { return r.Export(t.Context(), "bot", []byte("a")) == nil })
}
