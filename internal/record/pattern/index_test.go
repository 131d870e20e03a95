package pattern

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
)

func TestTheIndexLeavesOutNoTargetThatMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	plain := []string{"a", "B", "ab", "work", "é", "80", ".", ".", "/", "/", "@", ":", "..", " ", "%61", "?", "#", "https://", "~"}
	wild := slices.Concat(plain, []string{"*", "*", "**", "{a,b}", "[ab]", `\a`})
	join := func(pieces []string, most int) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	matches, narrowed := 0, 0
	for range 60 {
		var targets []record.Target
		for range 100 {
			targets = append(targets, record.Target{Kind: []string{"path", "url", "host", "email", "account", "id"}[random.IntN(6)], Value: join(plain, 5)})
		}
		index := NewIndex(targets, "/work/a")
		for range 100 {
			pattern := join(wild, 4)
			candidates := index.Candidates(pattern)
			for i, target := range targets {
				if !Blocks(pattern, target, "/work/a") {
					continue
				}
				if matches++; !slices.Contains(candidates, i) {
					t.Fatalf("%q matches %+v, which is no candidate", pattern, target)
				}
			}
			if len(candidates) < len(targets) {
				narrowed++
			}
		}
	}
	if matches < 1000 || narrowed < 1000 {
		t.Errorf("only %d matches and %d narrowed searches were tried", matches, narrowed)
	}
}
