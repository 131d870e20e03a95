package alert

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	maxArgsBytes = 4 << 10
	maxArguments = 20
	maxValue     = 120
)

// argument is a value with its path, such as "payment.amount". It is a number, a string, a bool or nil.
type argument struct {
	path  string
	value any
}

func (a argument) text() string {
	if text, isText := a.value.(string); isText {
		return strconv.Quote(Cut(text, maxValue))
	}
	literal, _ := json.Marshal(a.value)
	return Cut(string(literal), maxValue)
}

func flatten(found []argument, path string, value any) []argument {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = flatten(found, Cut(strings.TrimPrefix(path+"."+key, "."), maxValue), value[key])
		}
	case []any:
		for i, item := range value {
			found = flatten(found, path+"."+strconv.Itoa(i), item)
		}
	default:
		found = append(found, argument{path, value})
	}
	return found
}

// foremost returns the arguments nearest the top, and of those the shortest, so that no long text or list crowds out an amount.
func foremost(args json.RawMessage) (some []argument, more int) {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	var object map[string]any
	_ = decoder.Decode(&object) // there are none if they were not captured
	all := flatten(nil, "", object)
	size := func(a argument) int {
		text, _ := a.value.(string)
		return len(text)
	}
	slices.SortStableFunc(all, func(a, b argument) int {
		return cmp.Or(strings.Count(a.path, ".")-strings.Count(b.path, "."), size(a)-size(b))
	})
	return all[:min(len(all), maxArguments)], max(len(all)-maxArguments, 0)
}

// Abridge returns a call's arguments as they are if they are small, and otherwise the foremost by their paths, cut short.
func Abridge(args json.RawMessage) json.RawMessage {
	if len(args) <= maxArgsBytes {
		return args
	}
	some, more := foremost(args)
	abridged := map[string]any{"…": "abridged, with " + strconv.Itoa(more) + " left out"}
	for _, a := range some {
		if text, isText := a.value.(string); isText {
			a.value = Cut(text, maxValue)
		} else if number, _ := a.value.(json.Number); len(number) > maxValue {
			a.value = a.text()
		}
		abridged[a.path] = a.value
	}
	data, _ := json.Marshal(abridged)
	return data
}

// arguments writes them on one line. Strings are quoted, so that none can pass for another argument.
func arguments(args json.RawMessage) string {
	some, more := foremost(args)
	var parts []string
	for _, a := range some {
		parts = append(parts, a.path+": "+a.text())
	}
	if more > 0 {
		parts = append(parts, "and "+strconv.Itoa(more)+" more")
	}
	return strings.Join(parts, ", ")
}
