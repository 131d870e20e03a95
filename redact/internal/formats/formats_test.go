package formats

import "testing"

// An upgrade of the vendor patterns must not bring one that fails only when its keyword first turns up.
func TestEveryRuleCompiles(t *testing.T) {
	rules, err := Load()
	if err != nil || len(rules) < 400 {
		t.Fatalf("%d rules, %v", len(rules), err)
	}
	var searching []string
	for _, rule := range rules {
		rule.compile()
		if len(rule.Keywords) == 0 {
			t.Errorf("%s has no keyword, so it would never run", rule.Kind)
		}
		if !rule.anchored {
			searching = append(searching, rule.Kind)
		}
	}
	if len(searching) > 60 {
		t.Errorf("too many rules search around their keyword: %v", searching)
	}
}
