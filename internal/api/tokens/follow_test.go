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

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func newBucket(t *testing.T) jetstream.KeyValue {
	server, err := embeddednats.Start(embeddednats.Options{Dir: t.TempDir(), Listen: "127.0.0.1:0", Keys: keyring.New(), Log: slog.Default()})
	must(t, err)
	t.Cleanup(server.Close)
	conn, err := server.Connect()
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	store, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: bucket})
	must(t, err)
	return store
}

func TestATokenIsRemovedAfterItsWatcherHasEnded(t *testing.T) {
	watchers, removed := make(chan jetstream.KeyWatcher, 8), 0
	r := newRegistry(spy{newBucket(t), watchers}, func(Token) { removed++ })
	must(t, r.follow(t.Context()))
	defer r.Close()
	kept, err := r.Add(t.Context(), Token{Name: "kept", Role: Agent})
	must(t, err)
	gone, err := r.Add(t.Context(), Token{Name: "gone", Role: Agent})
	must(t, err)

	must(t, (<-watchers).Stop())
	_, err = r.Remove(t.Context(), "gone")
	must(t, err)
	_, keptWorks := r.Authenticate(kept)
	if _, goneWorks := r.Authenticate(gone); goneWorks || !keptWorks || removed != 1 {
		t.Errorf("the removed token works: %t; the other works: %t; %d were cut off", goneWorks, keptWorks, removed)
	}
}
