package tokens

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// placingTimeout ends the wait for a watcher that a cluster has put on a dead server.
const placingTimeout = 10 * time.Second

// follow returns once the tokens are loaded. It watches again whenever the library
// gives a watcher up, or a removed token would stay valid in this process.
func (r *Registry) follow(ctx context.Context) error {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.stop = stop
	first := make(chan error, 1)
	var once sync.Once
	report := func(err error) { once.Do(func() { first <- err }) }
	go func() {
		for life.Err() == nil {
			if err := r.watch(life, func() { report(nil) }); err != nil {
				report(err)
			}
			time.Sleep(time.Second)
		}
	}()
	go r.keepUp(life)
	var err error
	select {
	case err = <-first:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		stop()
	}
	return err
}

func (r *Registry) watch(ctx context.Context, loaded func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	giveUp := time.AfterFunc(placingTimeout, cancel)
	watcher, err := r.bucket.WatchAll(ctx)
	if giveUp.Stop(); err != nil {
		return err
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			loaded()
		} else {
			r.apply(entry)
		}
	}
	return nil
}

// Close stops following changes, and saves the last uses.
func (r *Registry) Close() {
	r.shareUses(context.Background(), 0)
	r.stop()
}

func (r *Registry) apply(entry jetstream.KeyValueEntry) {
	var ended []Token
	r.mu.Lock()
	if name, ok := strings.CutPrefix(entry.Key(), usedPrefix); ok {
		r.applyUse(name, string(entry.Value()))
	} else if hash, ok := strings.CutPrefix(entry.Key(), endedPrefix); !ok {
		ended = r.applyToken(entry)
	} else if end := (Ended{}); json.Unmarshal(entry.Value(), &end) == nil {
		r.ended[hash] = end
	}
	r.mu.Unlock()
	for _, token := range ended {
		r.onEnd(token)
	}
	r.mu.Lock()
	r.applied = max(r.applied, entry.Revision())
	r.mu.Unlock()
}

// applyUse takes an empty value to mean that the token was removed, and that its name starts anew.
func (r *Registry) applyUse(name, value string) {
	if at, err := time.Parse(time.RFC3339, value); err == nil {
		r.shared[name] = at
		return
	}
	delete(r.shared, name)
	r.usedHere.Delete(name)
}

// applyToken returns the secrets that the change has taken away.
func (r *Registry) applyToken(entry jetstream.KeyValueEntry) []Token {
	before := r.byName[entry.Key()].secrets()
	delete(r.byName, entry.Key())
	for _, secret := range before {
		delete(r.byHash, secret.Key)
	}
	next := stored{revision: entry.Revision()}
	if entry.Operation() == jetstream.KeyValuePut && json.Unmarshal(entry.Value(), &next) == nil && next.Hash != "" {
		r.byName[entry.Key()] = next
		for _, secret := range next.secrets() {
			r.byHash[secret.Key] = secret
		}
	}
	return slices.DeleteFunc(before, func(secret Token) bool { return r.byHash[secret.Key].Key != "" })
}

// await returns once the watcher has brought a change to this process.
func (r *Registry) await(ctx context.Context, done func() bool) error {
	for {
		r.mu.RLock()
		finished := done()
		r.mu.RUnlock()
		if finished {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}
