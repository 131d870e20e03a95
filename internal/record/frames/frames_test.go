package frames

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFieldsComeBackAndACutIsNoticed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want := []string{strings.Repeat("a", random.IntN(300)), "", strings.Repeat("\xff", random.IntN(300))}
		data := Append(nil, want...)
		in := Read(data)
		if got := []string{in.Text(), in.Text(), in.Text()}; !slices.Equal(got, want) || in.More() || in.Err() != nil {
			t.Fatalf("got %q, want %q: %v", got, want, in.Err())
		}
		cut := data[:1+random.IntN(len(data)-1)]
		if err := Each(cut, len(want), func([][]byte) error { return nil }); !errors.Is(err, ErrDamaged) {
			t.Fatalf("%d of %d bytes: %v", len(cut), len(data), err)
		}
	}
}
