package tokens

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func worker(t *testing.T, store jetstream.KeyValue) *Registry {
	r := newRegistry(store, func(Token) {})
	must(t, r.follow(t.Context()))
	t.Cleanup(r.Close)
	return r
}

func fate(r *Registry, secret string) string {
	_, err := r.Identify(secret)
	if end, ok := errors.AsType[*Ended](err); ok {
		return end.How
	}
	return map[error]string{nil: "works", ErrUnknown: "unknown"}[err]
}

func TestATokenOfTheFirstReleaseWorksAndCanBeRotated(t *testing.T) {
	store := newBucket(t)
	_, err := store.PutString(t.Context(), "bot", `{"name":"bot","role":"agent","created":"2026-01-02T03:04:05Z","hash":"`+Hash("first")+`"}`)
	must(t, err)
	r := worker(t, store)
	want := func(secret, state string) {
		if t.Helper(); fate(r, secret) != state {
			t.Errorf("got %s, want %s", fate(r, secret), state)
		}
	}
	want("first", "works")
	token, second, err := r.Rotate(t.Context(), "bot", time.Time{}, time.Hour)
	if must(t, err); !token.Expires.IsZero() {
		t.Errorf("a token without an end got one: %v", token.Expires)
	}
	want("first", "works")
	want(second, "works")
	_, third, err := r.Rotate(t.Context(), "bot", time.Time{}, 0)
	must(t, err)
	want("first", "replaced")
	want(second, "replaced")
	_, err = r.Remove(t.Context(), "bot")
	must(t, err)
	r = worker(t, store)
	want(third, "removed")
	want("first", "replaced")
	want("never", "unknown")
}

func TestRotationKeepsTheLifeAndNeverRevivesASecret(t *testing.T) {
	store := newBucket(t)
	_, err := store.PutString(t.Context(), "bot", `{"name":"bot","role":"agent","created":"2020-01-01T00:00:00Z","expires":"2020-01-31T00:00:00Z","hash":"`+Hash("old")+`"}`)
	must(t, err)
	r := worker(t, store)
	if fate(r, "old") != "expired" || len(r.AgentHashes()) != 0 {
		t.Errorf("the expired token %s, and an external NATS would get %v", fate(r, "old"), r.AgentHashes())
	}
	token, secret, err := r.Rotate(t.Context(), "bot", time.Time{}, time.Hour)
	must(t, err)
	if token.life() != 30*24*time.Hour || fate(r, secret) != "works" || fate(r, "old") == "works" {
		t.Errorf("got %+v; the new secret %s, and the old one %s", token, fate(r, secret), fate(r, "old"))
	}
}

func TestUsesReachOtherWorkersInFewWrites(t *testing.T) {
	store, started := newBucket(t), time.Now()
	here, there := worker(t, store), worker(t, store)
	secret, err := here.Add(t.Context(), Token{Name: "bot", Role: Agent})
	must(t, err)
	must(t, there.await(t.Context(), func() bool {
		here.Authenticate(secret)
		return !there.shared["bot"].IsZero()
	}))
	for range 1000 {
		here.Used(Hash(secret), time.Now().Add(time.Second))
	}
	here.shareUses(t.Context(), shareEvery)
	entry, err := store.Get(t.Context(), usedPrefix+"bot")
	must(t, err)
	if writes := entry.Revision() - 1; writes > 1+uint64(time.Since(started)/shareEvery) || there.List()[0].LastUsed.IsZero() {
		t.Errorf("after %d writes, the other worker lists %+v", writes, there.List())
	}
}

func TestTheWarningFitsTheLife(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	for _, c := range []struct {
		age, left time.Duration
		want      State
	}{{70 * day, 20 * day, Valid}, {80 * day, 10 * day, Ending}, {0, 7 * day, Valid}, {5 * day, 2 * day, Ending}, {day, 0, Expired}} {
		if got := (Token{Created: now.Add(-c.age), Expires: now.Add(c.left)}).State(now); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
