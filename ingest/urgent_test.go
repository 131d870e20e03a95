package ingest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func TestTheKillSwitchWorksWhileTheStreamsAreFull(t *testing.T) {
	for name, limit := range map[string]func(*config.Config){
		streams.Journal: func(c *config.Config) { c.Limits.JournalStream = 200 << 10 },
		streams.Events:  func(c *config.Config) { c.Limits.EventsStream = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, sent := newRig(t, limit), 0
			r.stuck.Store(true)
			eventually(t, "a refusal", func() bool {
				sent++
				return errors.Is(r.Publish(t.Context(), "bot", source(fmt.Sprint(sent), "d", noise(20<<10))), pipeline.ErrFull)
			})
			r.revokeAll()
			_, err := r.Command(t.Context(), 0, gate.Command{Note: &record.Record{Event: schema.Event{Type: record.PolicyChange}}})
			must(t, err)

			r.halt()
			r.Node, r.rules.Config.Limits = nil, config.Default().Limits
			r.restart()
			verdict, err := r.Check(t.Context(), "bot", pipeline.Event{Session: "s", Data: []byte(`{"type":"action","id":"a","tool":"list_files","args":{}}`)})
			if must(t, err); verdict.Verdict != schema.Deny {
				t.Errorf("%+v", verdict)
			}
		})
	}
}
