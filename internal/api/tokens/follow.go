package tokens

import (
	"context"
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

// Close stops following changes.
func (r *Registry) Close() { r.stop() }

func (r *Registry) apply(entry jetstream.KeyValueEntry) {
	r.mu.Lock()
	old, existed := r.byName[entry.Key()]
	delete(r.byName, entry.Key())
	delete(r.byHash, old.Hash)
	next := stored{revision: entry.Revision()}
	if entry.Operation() == jetstream.KeyValuePut && json.Unmarshal(entry.Value(), &next) == nil && next.Hash != "" {
		r.byName[entry.Key()], r.byHash[next.Hash] = next, next.Token
	}
	r.mu.Unlock()
	if existed && old.Hash != next.Hash {
		r.onRemove(old.Token)
	}
	r.mu.Lock()
	r.applied = max(r.applied, entry.Revision())
	r.mu.Unlock()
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
