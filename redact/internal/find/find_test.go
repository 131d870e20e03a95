package find

import (
	"slices"
	"strings"
	"testing"
)

type nothingMore struct{}

func (nothingMore) More(spans []Span, _ string, _ bool) []Span { return spans }
func (nothingMore) Exempt(string) bool                         { return false }

func TestASecretIsFoundWhereverABlockEnds(t *testing.T) {
	const assignment, value = " PGPASSWORD=hunter2 ", "hunter2"
	for before := block - len(assignment); before <= block; before++ {
		text := strings.Repeat(" ", before) + assignment
		if spans := Spans(text, false, nothingMore{}); len(spans) != 1 || text[spans[0].Start:spans[0].End] != value {
			t.Errorf("after %d bytes: got %v", before, spans)
		}
	}
}

func TestMergeJoinsOverlapsUnderTheBestKind(t *testing.T) {
	got := Merge([]Span{{12, 14, Cookie, 0}, {0, 9, Secret, contextRank}, {0, 4, "vendor", 3}, {8, 12, Token, 0}, {1, 2, Token, 0}})
	if want := []Span{{0, 12, "vendor", 3}, {12, 14, Cookie, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
