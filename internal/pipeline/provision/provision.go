// Package provision creates and updates JetStream's streams and buckets within what a server and its account allow.
package provision

import (
	"cmp"
	"context"
	"errors"
	"reflect"

	"github.com/nats-io/nats.go/jetstream"
)

// BucketBytes is far more than the tokens or the followers' positions take.
const BucketBytes = 256 << 20

// Stream creates or updates a stream. If the account demands a size and want has none, it gets bound.
func Stream(ctx context.Context, js jetstream.JetStream, want jetstream.StreamConfig, bound int64) (jetstream.Stream, error) {
	existing, err := configOf(ctx, js, want.Name)
	if err != nil {
		return nil, err
	}
	// One worker that lacks the setting must not take the copies of all.
	want.Replicas, want.FirstSeq = max(want.Replicas, existing.Replicas), max(want.FirstSeq, existing.FirstSeq)
	apply := func() (jetstream.Stream, error) {
		if satisfies(existing, want) {
			return js.Stream(ctx, want.Name)
		}
		return js.CreateOrUpdateStream(ctx, want)
	}
	stream, err := apply()
	if demandsSize(err) {
		want.MaxBytes = max(bound, existing.MaxBytes)
		return apply()
	}
	return stream, err
}

// satisfies spares a stream an update that changes nothing. The server writes a stream's settings and
// their checksum one after the other, and cannot open the stream again if it is killed between the two.
func satisfies(existing, want jetstream.StreamConfig) bool {
	for key, value := range want.Metadata {
		if existing.Metadata[key] != value {
			return false
		}
	}
	// These are the server's own additions, and its ways to say that nothing was set.
	existing.Metadata, want.Replicas = want.Metadata, max(want.Replicas, 1)
	for _, limit := range []*int64{&existing.MaxMsgs, &existing.MaxBytes, &existing.MaxMsgsPerSubject} {
		*limit = max(*limit, 0)
	}
	existing.MaxConsumers, existing.MaxMsgSize = max(existing.MaxConsumers, 0), max(existing.MaxMsgSize, 0)
	want.Duplicates = cmp.Or(want.Duplicates, existing.Duplicates)
	return reflect.DeepEqual(existing, want)
}

// Opener opens a bucket whose loss or damage stops the next start. Only what is written with Put is not guarded.
// After a lost race, Create and Update return both jetstream.ErrKeyExists and jetstream.ErrKeyRevisionMismatch.
type Opener func(ctx context.Context, name string, bound int64) (jetstream.KeyValue, error)

// Bucket does for a key-value bucket what Stream does for a stream.
func Bucket(ctx context.Context, js jetstream.JetStream, name string, replicas int, bound int64) (jetstream.KeyValue, error) {
	existing, err := configOf(ctx, js, "KV_"+name)
	if err != nil {
		return nil, err
	}
	if existing.Replicas >= max(replicas, 1) { // there is nothing else to update; see satisfies
		return js.KeyValue(ctx, name)
	}
	want := jetstream.KeyValueConfig{Bucket: name, Replicas: max(replicas, existing.Replicas)}
	bucket, err := js.CreateOrUpdateKeyValue(ctx, want)
	if demandsSize(err) {
		want.MaxBytes = max(bound, existing.MaxBytes)
		return js.CreateOrUpdateKeyValue(ctx, want)
	}
	return bucket, err
}

// configOf returns the zero value for a stream that does not exist.
func configOf(ctx context.Context, js jetstream.JetStream, name string) (jetstream.StreamConfig, error) {
	stream, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return jetstream.StreamConfig{}, nil
	}
	if err != nil {
		return jetstream.StreamConfig{}, err
	}
	return stream.CachedInfo().Config, nil
}

// demandsSize goes by the refusal, since an account's limits can differ with the number of replicas.
func demandsSize(err error) bool {
	const maxBytesRequired = 10113
	problem, ok := errors.AsType[*jetstream.APIError](err)
	return ok && problem.ErrorCode == maxBytesRequired
}
