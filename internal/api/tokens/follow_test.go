package tokens

import (
	"context"
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/keyring"
)

// spy hands out each watcher, so that the test can end it as the library would.
type spy struct {
	jetstream.KeyValue
	watchers chan jetstream.KeyWatcher
}

func (s spy) WatchAll(ctx context.Context, options ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	watcher, err := s.KeyValue.WatchAll(ctx, options...)
	s.watchers <- watcher
	return watcher, err
}

func TestATokenIsRemovedAfterItsWatcherHasEnded(t *testing.T) {
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	server, err := embeddednats.Start(embeddednats.Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", Keys: keyring.New(), Log: slog.Default()})
	must(err)
	defer server.Close()
	conn, err := server.Connect()
	must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(err)
	store, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: bucket})
	must(err)
	watchers, removed := make(chan jetstream.KeyWatcher, 8), 0
	r := &Registry{bucket: spy{store, watchers}, onRemove: func(Token) { removed++ }, byName: map[string]stored{}, byHash: map[string]Token{}}
	must(r.follow(t.Context()))
	defer r.Close()
	kept, err := r.Add(t.Context(), Token{Name: "kept", Role: Agent})
	must(err)
	gone, err := r.Add(t.Context(), Token{Name: "gone", Role: Agent})
	must(err)

	must((<-watchers).Stop())
	_, err = r.Remove(t.Context(), "gone")
	must(err)
	_, keptWorks := r.Authenticate(kept)
	if _, goneWorks := r.Authenticate(gone); goneWorks || !keptWorks || removed != 1 {
		t.Errorf("the removed token works: %t; the other works: %t; %d were cut off", goneWorks, keptWorks, removed)
	}
}
