package follow

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/whoasked/whoasked/internal/pipeline"
)

// placesKey holds the Signs of each follower that has any, by the key of its position. Its JSON is a stored format.
const placesKey = "followers.places"

// findPlaces renames each follower that has Signs to the key under which it had its position at the last start.
func (fs *Followers) findPlaces(ctx context.Context) error {
	before, after := map[string][]string{}, map[string][]string{}
	saved, err := fs.Cursors.Get(ctx, placesKey)
	if err == nil {
		err = json.Unmarshal(saved.Value(), &before)
	}
	if err != nil && !errors.Is(err, jetstream.ErrKeyNotFound) {
		return err
	}
	for i, place := range matchPlaces(fs.All, before) {
		follower := &fs.All[i]
		if fs.ShownAs[place], follower.Name = follower.Name, place; follower.Signs != nil {
			after[place] = follower.Signs
		}
	}
	for place := range before {
		if _, kept := after[place]; !kept { // its state may hold what an erasure would not reach
			backlog := jetstream.WithPurgeSubject(backlogSubject(place))
			if err := errors.Join(fs.Cursors.Purge(ctx, place), fs.Snapshots.Purge(ctx, backlog)); err != nil {
				return err
			}
		}
	}
	if maps.EqualFunc(before, after, slices.Equal) {
		return nil
	}
	data, err := json.Marshal(after)
	if err == nil {
		_, err = fs.Cursors.Put(ctx, placesKey, data)
	}
	return err
}

// matchPlaces goes by all followers' first signs, then by their second, and so on. A follower that is left over gets a new place.
func matchPlaces(followers []pipeline.Follower, before map[string][]string) []string {
	places, free := make([]string, len(followers)), slices.Sorted(maps.Keys(before))
	for rank, more := 0, true; more; rank++ {
		more = false
		for i, follower := range followers {
			if places[i] != "" || rank >= len(follower.Signs) {
				continue
			}
			more = true
			if at := slices.IndexFunc(free, func(place string) bool { return slices.Contains(before[place], follower.Signs[rank]) }); at >= 0 {
				places[i] = free[at]
				free = slices.Delete(free, at, at+1)
			}
		}
	}
	for i, follower := range followers {
		_, taken := before[follower.Name]
		switch {
		case places[i] != "":
		case taken:
			places[i] = follower.Name + "-" + rand.Text()[:8]
		default:
			places[i] = follower.Name
		}
	}
	return places
}
