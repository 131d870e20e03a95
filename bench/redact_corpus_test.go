package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var sample = flag.Int("sample", 0, "print this many of the corpus's hidden values, with their context")

// corpusStrings returns the distinct strings of 40 bytes or more in the corpus, in a fixed random order.
func corpusStrings(b *testing.B) []string {
	if cachedStrings != nil {
		return cachedStrings
	}
	seen := map[string]bool{}
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case string:
			if len(value) >= 40 {
				seen[value] = true
			}
		case []any:
			for _, item := range value {
				collect(item)
			}
		case map[string]any:
			for _, item := range value {
				collect(item)
			}
		}
	}
	for _, pattern := range []string{"*.jsonl.gz", "claude-code/*.jsonl.gz"} {
		err := eachLine(pattern, func(file string, line []byte) {
			var value any
			if err := json.Unmarshal(line, &value); err != nil {
				b.Fatalf("%s: %v", file, err)
			}
			collect(value)
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	texts := slices.Sorted(maps.Keys(seen))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	cachedStrings = texts
	return texts
}

var cachedStrings []string

// BenchmarkRedactCorpus counts what is hidden in honest text.
func BenchmarkRedactCorpus(b *testing.B) {
	r, texts := newRedactor(b), corpusStrings(b)
	var spans, size int
	var contexts map[string]string
	var counts map[string]int
	for b.Loop() {
		spans, size, contexts, counts = 0, 0, map[string]string{}, map[string]int{}
		for _, text := range texts {
			redacted, secrets, _ := r.Part(text, "", nil)
			size += len(text)
			for _, secret := range secrets {
				n := strings.Count(redacted, secret.Placeholder)
				spans += n
				counts[secret.Value] += n
				before, after, _ := strings.Cut(redacted, secret.Placeholder)
				contexts[secret.Value] = fmt.Sprintf("%s %q «%.60s» %.20q", secret.Kind, before[max(0, len(before)-40):], secret.Value, after)
			}
		}
	}
	b.SetBytes(int64(size))
	b.ReportMetric(float64(size)/1e6, "MB")
	b.ReportMetric(float64(spans), "spans")
	b.ReportMetric(float64(len(contexts)), "values")
	values := slices.Sorted(maps.Keys(contexts))
	rand.New(rand.NewPCG(2, 2)).Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	for _, value := range values[:min(*sample, len(values))] {
		fmt.Println(counts[value], contexts[value])
	}
}
