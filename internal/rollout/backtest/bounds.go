package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

const longestCondition = 2000

// bound keeps a draft to what was seen. The call may have no other arguments, and no greater sum. Its text may change only where
// it is not run, and its targets only as far as the draft names them or no row minds. All else stays as it was.
func (d *Draft) bound(r *record.Record) error {
	var args map[string]any
	if json.Unmarshal(r.Args, &args) != nil {
		return notOffered("the call's arguments were not kept")
	}
	keys := slices.Sorted(maps.Keys(args))
	conditions := []string{"event.args.all(key, key in " + literal(keys) + ")"}
	var limits, free []string
	if len(r.Targets) == 0 {
		conditions = append(conditions, "size(event.targets) == 0")
	}
	for _, key := range keys {
		argument, value := "event.args["+strconv.Quote(key)+"]", args[key]
		switch sum, isSum := sumOf(value); {
		case isSum && kindOf(r, key) != "id":
			conditions = append(conditions, fmt.Sprintf("double(%[1]s) >= %[2]s && double(%[1]s) <= %[3]s", argument, double(min(sum, 0)), double(max(sum, 0))))
			limits = append(limits, fmt.Sprintf("%s from %s to %s", key, plain(min(sum, 0)), plain(max(sum, 0))))
		case mayVary(r, key, value):
			if !slices.ContainsFunc(valuesOf(r, key), d.names) {
				free = append(free, key)
			}
		case hidden(literal(value)):
			return notOffered("a part of the call was redacted")
		default:
			conditions = append(conditions, argument+" == "+literal(value))
			limits = append(limits, "this very "+key)
		}
	}
	if d.When = strings.Join(conditions, " && "); len(d.When) > longestCondition {
		return notOffered("the call is too long to be named")
	}
	d.Words = d.describe(r.Tool, limits, free)
	return nil
}

func (d *Draft) names(v record.Value) bool {
	return slices.Contains(d.Targets, pattern.Literal(v.Value))
}

func (d *Draft) describe(tool string, limits, free []string) string {
	words := fmt.Sprintf("It lets %s call %s", d.Agent, tool)
	if len(d.Targets) > 0 {
		words += " for " + english.WordSeries(d.Targets, "and")
	}
	if len(limits) > 0 {
		words += ", with " + english.WordSeries(limits, "and")
	}
	if len(free) > 0 {
		words += ", whatever its " + english.WordSeries(free, "and")
	}
	return words + ", where only " + english.WordSeries(d.Rows, "or") + " would hold that. Any other row still holds or denies it."
}

func sumOf(value any) (float64, bool) {
	if written, isText := value.(string); isText {
		sum, err := strconv.ParseFloat(written, 64)
		return sum, err == nil && strings.Trim(written, "-.0123456789") == ""
	}
	sum, isNumber := value.(float64)
	return sum, isNumber
}

func plain(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func double(number float64) string { return "double(" + strconv.Quote(plain(number)) + ")" }

// literal writes a JSON value for CEL, which reads the same syntax. Its numbers compare equal to doubles.
func literal(value any) string {
	data, _ := json.Marshal(value, json.Deterministic(true)) // it came from JSON
	return string(data)
}

// valuesOf returns the facts of an argument's own values, and not of what is inside its text.
func valuesOf(r *record.Record, key string) (values []record.Value) {
	squashed := strings.NewReplacer("_", "", "-", "", " ", "")
	for _, v := range cmp.Or(r.Evidence.Facts, &record.Facts{}).Values {
		if top, _, _ := strings.Cut(v.Argument, "."); !v.Inside && strings.EqualFold(squashed.Replace(top), squashed.Replace(key)) {
			values = append(values, v)
		}
	}
	return values
}

func kindOf(r *record.Record, key string) string {
	if values := valuesOf(r, key); len(values) == 1 {
		return values[0].Kind
	}
	return ""
}

// mayVary is true of an argument that holds only targets, which the exception or the rows check, and wording that is not run.
func mayVary(r *record.Record, key string, value any) bool {
	values := valuesOf(r, key)
	// Nobody knows whether an unknown tool runs its text.
	runs := slices.Contains(r.Verdict.Effects, schema.EffectExec)
	_, isFlag := value.(bool)
	if _, isText := value.(string); isText && len(values) == 0 {
		// A command's description is not run, and neither is what goes into a file.
		writesFiles := len(r.Targets) > 0 && !slices.ContainsFunc(r.Targets, func(t record.Target) bool { return t.Kind != "path" })
		return key == "description" || writesFiles && r.Evidence.Facts != nil && !r.Evidence.Facts.Call.Shell
	}
	return len(values) > 0 && !isFlag && !slices.ContainsFunc(values, func(v record.Value) bool {
		wording := v.Kind == record.TextValue || v.Kind == "name" && !v.Target
		return !v.Target && (!wording || runs)
	})
}
