package session

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/detectors/internal/lexicon"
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
	lex, prompts := lexicon.New(), &Prompts{}
	var first, second Mandate
	first.AddSystem(lex, prompts, prompt)
	first.AddRequest(lex, "r", "Mail lee@example.com")
	second.AddSystem(lex, prompts, prompt)
	if !first.EverTyped("audit") || !first.TypedWords("lee") || !second.EverTyped("audit") || second.EverTyped("lee") {
		t.Error("each session must know the prompt's words, and only its own user's")
	}
	for i := range 100 {
		second.AddSystem(lex, prompts, fmt.Sprint(i, strings.Repeat(" ", 100<<10)))
	}
	if prompts.bytes > promptBytes || len(prompts.read) > 50 {
		t.Errorf("%d prompts of %d bytes are kept", len(prompts.read), prompts.bytes)
	}
}
