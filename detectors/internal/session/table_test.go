package session

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/recent"
)

func TestAGenerationAgreesWithAMapThroughSnapshots(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var packed generation
	plain := map[uint64]uint32{}
	for i := range 5000 {
		key, value := random.Uint64N(2000)<<(i%2*40), 1+random.Uint32N(9)
		if got := packed.Get(key); got != plain[key] {
			t.Fatalf("key %d: got %d, want %d", key, got, plain[key])
		}
		packed.Put(key, value)
		if plain[key] = value; i%500 == 0 {
			text, _ := packed.AppendText(nil)
			if err := packed.UnmarshalText(text); err != nil {
				t.Fatal(err)
			}
		}
	}
	if !maps.Equal(maps.Collect(packed.All()), plain) || packed.Len() != len(plain) {
		t.Errorf("%d entries, want %d", packed.Len(), len(plain))
	}
}

func TestSessionsShareAPromptsReadingAndNothingElse(t *testing.T) {
	const prompt = "Reports go to audit@example.com."
	lex, prompts := lexicon.New(), &recent.Cache[*Mandate]{}
	var first, second Mandate
	new(Mandate).AddSystem(lex, prompts, prompt) // so that the next reading is kept
	first.AddSystem(lex, prompts, prompt)
	first.AddRequest(lex, "r", "Mail lee@example.com")
	second.AddSystem(lex, prompts, prompt)
	if !first.EverTyped("audit") || !first.TypedWords("lee") || !second.EverTyped("audit") || second.EverTyped("lee") {
		t.Error("each session must know the prompt's words, and only its own user's")
	}
}
