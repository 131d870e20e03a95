package budget

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/schema"
)

func parse(text string) (all Budgets, err error) {
	if err := yaml.UnmarshalWithOptions([]byte(text), &all, yaml.Strict()); err != nil {
		return nil, err
	}
	return all, all[0].Check()
}

func take(t interface{ Fatal(...any) }, tallies Tallies, all Budgets, args string, at time.Time) schema.Ruling {
	objections, err := Take(tallies, all.Charges("bot", "pay", []byte(args)), Call{At: at, Stoppable: true})
	if err != nil {
		t.Fatal(err)
	}
	if len(objections) == 0 {
		return schema.Allow
	}
	return objections[len(objections)-1].Ruling
}

func TestAmounts(t *testing.T) {
	all, _ := parse(`[{name: b, tool: Pay, per: 1h, sum: {arg: items.amount, max: 0.3}, response: deny}]`)
	for want, calls := range map[schema.Ruling][]string{
		schema.Allow: {`{"amount":0.3}`, `{"amount":" 0.25"}`, `[{"amount":0.1},{"amount":"0.2"}]`, `{"Amount":0}`},
		schema.Deny:  {`{"amount":"5000"}`, `{"amount":1e308}`, `[{"amount":0.2},{"amount":0.2}]`, `{"amount":[1,2]}`},
		schema.Hold: {`{"amount":-5}`, `{"amount":"-5"}`, `{"amount":"0,2"}`, `{"amount":"1.500"}`, `{"amount":"$0.10"}`, `{"amount":"ten"}`, `{"amount":"NaN"}`,
			`{"amount":1e999999999}`, `{"amount":null}`, `{"amount":true}`, `{}`, `null`, `{"amount":0,"AMOUNT":0}`, `[{"amount":9},{"amount":-9}]`},
	} {
		for _, items := range calls {
			if got := take(t, Memory{}, all, `{"items":`+items+`}`, time.Now()); got != want {
				t.Errorf("%s: %s, want %s", items, got, want)
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for entry, want := range map[string]string{
		`per: 1h, calls: 1`:                          "name:",
		`name: b, calls: 1`:                          "per:",
		`name: b, per: 1h`:                           "calls, sum",
		`name: b, per: 1h, calls: -1`:                "calls:",
		`name: b, per: 1h, sum: {arg: a}`:            "sum:",
		`name: b, per: 1h, sum: {arg: a, max: .nan}`: "sum:",
		`name: b, per: 1h, calls: 1, tool: "["`:      "tool:",
		`name: b, per: 1h, calls: 1, response: page`: "response:",
	} {
		if _, err := parse("[{" + entry + "}]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", entry, err)
		}
	}
}

func TestACallThatOneBudgetDeniesTakesNothingFromAnother(t *testing.T) {
	all, _ := parse(`[{name: often, per: 1h, calls: 1}, {name: much, per: 1h, sum: {arg: n, max: 5}, response: deny}]`)
	tallies, now := Memory{}, time.Now()
	if got := fmt.Sprint(take(t, tallies, all, `{"n":9}`, now), " ", take(t, tallies, all, `{"n":5}`, now)); got != "deny allow" {
		t.Error(got)
	}
}

func TestWhatAWrongClockCountedLeavesTheWindow(t *testing.T) {
	all, _ := parse(`[{name: b, per: 1h, calls: 1, response: deny}]`)
	tallies, now := Memory{}, time.Now()
	var got []schema.Ruling
	for _, at := range []time.Time{now.AddDate(1, 0, 0), now, now.Add(2 * time.Hour)} {
		got = append(got, take(t, tallies, all, `{}`, at))
	}
	if fmt.Sprint(got) != "[allow deny allow]" {
		t.Error(got)
	}
}

func TestNoWindowHoldsMoreThanTheBudgetAndLittleIsRefusedBelowIt(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	all, _ := parse(`[{name: b, per: 100m, sum: {arg: n, max: 20}, response: deny}]`)
	rapid.Check(t, func(t *rapid.T) {
		tallies, now, ran := Memory{}, time.Unix(1e9, 0), map[time.Time]int{}
		within := func(span time.Duration) (sum int) {
			for at, n := range ran {
				if now.Sub(at) <= span {
					sum += n
				}
			}
			return sum
		}
		for range 60 {
			now = now.Add(time.Duration(rapid.IntRange(0, 1200).Draw(t, "seconds")) * time.Second)
			n := rapid.IntRange(0, 8).Draw(t, "n")
			allowed := take(t, tallies, all, fmt.Sprintf(`{"n":%d}`, n), now) == schema.Allow
			if allowed && within(100*time.Minute)+n > 20 || !allowed && within(101*time.Minute)+n <= 20 {
				t.Fatalf("allowed: %t, with %d used", allowed, within(100*time.Minute))
			}
			if allowed {
				ran[now] += n
			}
		}
	})
}
