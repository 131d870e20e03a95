package api

import (
	"context"
	"errors"
	"testing"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/pipeline"
	"github.com/whoasked/whoasked/internal/record"
)

// fullPipeline knows one session, and takes no ordinary command.
type fullPipeline struct{ Pipeline }

func (fullPipeline) Broadcast(context.Context, gate.Command) ([]gate.Answer, error) {
	return nil, pipeline.ErrFull
}

func (fullPipeline) Query(_ context.Context, query gate.Query) (view gate.View, _ error) {
	if query.Session == "judged" {
		view.Sessions = []gate.Named{{Agent: "bot", Name: "judged"}}
	}
	return view, nil
}

func TestAKnownSessionCanBeNamedWhileTheJournalIsFull(t *testing.T) {
	s := Server{Pipeline: fullPipeline{}}
	for session, want := range map[string]error{"judged": nil, "waiting": pipeline.ErrFull} {
		if err := s.settleScope(t.Context(), &record.Scope{Session: session}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", session, err, want)
		}
	}
}
