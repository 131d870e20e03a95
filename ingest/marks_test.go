package ingest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/ingest/internal/streams"
	"github.com/whoasked/whoasked/internal/config/budget"
)

const testBucket = "whoasked_tokens"

// state is what the buckets must never lose in silence.
func (r *rig) state() string {
	var values []string
	for _, key := range []string{"kept", "removed", "purged", "changed"} {
		if entry, err := r.bucket.Get(r.t.Context(), key); err == nil {
			values = append(values, key+"="+string(entry.Value()))
		} else if !errors.Is(err, jetstream.ErrKeyNotFound) {
			r.t.Fatal(err)
		}
	}
	counts, err := r.ReadBucket(r.t.Context(), streams.CursorsBucket, streams.TallyPrefix)
	must(r.t, err)
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		values = append(values, string(counts[key].Value))
	}
	return fmt.Sprint(values)
}

func (r *rig) fillBuckets() {
	ctx := r.t.Context()
	for _, key := range []string{"kept", "removed", "purged", "changed"} {
		_, err := r.bucket.Create(ctx, key, []byte("first"))
		must(r.t, err)
	}
	_, err := r.bucket.Update(ctx, "changed", []byte("second"), 4)
	must(r.t, errors.Join(err, r.bucket.Purge(ctx, "purged"), r.bucket.Delete(ctx, "removed")))
	for _, key := range []string{"a", "b", "a"} {
		must(r.t, r.Tallies(ctx).Update(key, func(t *budget.Tally) { t.Changes = append(t.Changes, key) }))
	}
	r.revokeAll() // a count is answered only after a commit
}

func TestABucketIsWholeOrStopsEveryStart(t *testing.T) {
	kinds := maps.Clone(harms)
	for _, part := range []int{1, 30, 62, 85, 99} {
		kinds[fmt.Sprint("cut at ", part)] = func(t *testing.T, dir string) {
			rewrite(t, filepath.Join(dir, "msgs", "*.blk"), func(data []byte) []byte { return data[:len(data)*part/100] })
		}
		kinds[fmt.Sprint("a bit flipped at ", part)] = func(t *testing.T, dir string) {
			rewrite(t, filepath.Join(dir, "msgs", "*.blk"), func(data []byte) []byte { data[len(data)*part/100] ^= 4; return data })
		}
	}
	for _, stream := range []string{streams.StreamOf(testBucket), streams.CursorsStream} {
		t.Run(stream, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			r.fillBuckets()
			want, backup := r.state(), t.TempDir()
			r.harm(stream, func(t *testing.T, _ string) { must(t, os.CopyFS(backup, os.DirFS(r.dir))) })
			for name, harm := range kinds {
				t.Log(name)
				must(t, errors.Join(os.RemoveAll(r.dir), os.CopyFS(r.dir, os.DirFS(backup))))
				harm(t, filepath.Join(r.dir, "jetstream", "WHOASKED", "streams", stream))
				err := r.startBoth()
				if err == nil && r.state() != want {
					t.Errorf("%s: it starts with %s, and had %s", name, r.state(), want)
				}
				if r.harm(stream, func(*testing.T, string) {}); err == nil {
					continue
				}
				r.expectRefusal(stream)
				r.acceptLoss = []string{stream}
				r.startServer()
				r.restart()
				r.acceptLoss = nil
				r.restart()
				r.harm(stream, func(*testing.T, string) {})
			}
		})
	}
}

func TestGivingUpTheJournalHidesNoDamageToABucket(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.fillBuckets()
	r.harm(streams.Journal, harms["removed"])
	r.harm(streams.StreamOf(testBucket), harms["cut short"])
	r.acceptLoss = []string{streams.Journal}
	r.expectRefusal(streams.StreamOf(testBucket))
}

func TestPurgedKeysAreNoDamage(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.fillBuckets()
	want := r.state()
	unmarked, err := r.JS.KeyValue(t.Context(), testBucket)
	must(t, err)
	must(t, unmarked.Purge(t.Context(), "kept")) // as a crash before the mark leaves it
	must(t, r.bucket.PurgeDeletes(t.Context(), jetstream.DeleteMarkersOlderThan(-1)))
	r.restart()
	_, err = r.bucket.Create(t.Context(), "kept", []byte("first"))
	must(t, err)
	if r.restart(); r.state() != want {
		t.Error(r.state())
	}
}
