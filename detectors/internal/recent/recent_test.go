package recent

import (
	"strconv"
	"testing"
)

func TestATextIsReadTwiceAndThenRemembered(t *testing.T) {
	var cache Cache[int]
	var kept []bool
	for range 5 {
		if got := cache.Get("the policy", func(keep bool) (int, int) { kept = append(kept, keep); return 7, 0 }); got != 7 {
			t.Fatal(got)
		}
	}
	if len(kept) != 2 || kept[0] || !kept[1] {
		t.Errorf("it was read with keep %v", kept)
	}
}

func TestWhatIsInUseStaysAndTheRestIsDropped(t *testing.T) {
	var cache Cache[string]
	reads := map[string]int{}
	get := func(text string) {
		if got := cache.Get(text, func(bool) (string, int) { reads[text]++; return text, generationBytes / 10 }); got != text {
			t.Fatalf("%s gave %s", text, got)
		}
	}
	get("in use")
	for i := range 100 {
		get("in use")
		get(strconv.Itoa(i))
		get(strconv.Itoa(i))
	}
	if held := len(cache.young) + len(cache.old); reads["in use"] != 2 || held > 20 {
		t.Errorf("the text in use was read %d times, and %d are held", reads["in use"], held)
	}
}
