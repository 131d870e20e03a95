package follow

import (
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/internal/pipeline"
)

func TestAFollowerFindsItsPlaceByItsStrongestSign(t *testing.T) {
	before := map[string][]string{"hook": {"a", "first"}, "hook-2": {"b", "second"}}
	for want, followers := range map[string][]pipeline.Follower{
		"[hook-2]":           {{Name: "hook", Signs: []string{"b", "first"}}},
		"[hook-2 hook]":      {{Name: "hook", Signs: []string{"b", "first"}}, {Name: "hook-2", Signs: []string{"a", "second"}}},
		"[store hook-2]":     {{Name: "store"}, {Name: "hook-2", Signs: []string{"mended", "second"}}},
		"[hook hook-2 more]": {{Signs: []string{"a"}}, {Signs: []string{"b"}}, {Name: "more", Signs: []string{"c", "first"}}},
	} {
		if got := fmt.Sprint(matchPlaces(followers, before)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
