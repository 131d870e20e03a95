package budget

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// plainNumber is text that every tool reads as the same number. "1,500" and "1.500" are 1500 or 1.5, by country.
var (
	plainNumber = regexp.MustCompile(`^\s*-?\d+(\.\d+)?\s*$`)
	grouped     = regexp.MustCompile(`^\s*-?[1-9]\d{0,2}\.\d{3}\s*$`)
)

// amountAt adds up the numbers at a dotted path, through any lists on the way. A negative number
// is not readable, and counts by its size, since a person may still let the call run.
func amountAt(value jsontext.Value, path string) (sum decimal.Decimal, readable bool) {
	var items []jsontext.Value
	if value.Kind() == '[' && json.Unmarshal(value, &items) == nil {
		readable = true
		for _, item := range items {
			amount, ok := amountAt(item, path)
			sum, readable = sum.Add(amount), readable && ok
		}
		return sum, readable
	}
	if path == "" {
		return number(value)
	}
	var members map[string]jsontext.Value
	if json.Unmarshal(value, &members) != nil {
		return sum, false
	}
	// Many decoders ignore case, so a second spelling could be the one that the tool reads.
	name, rest, _ := strings.Cut(path, ".")
	spellings := 0
	for key, member := range members {
		if strings.EqualFold(key, name) {
			amount, ok := amountAt(member, rest)
			sum, readable, spellings = sum.Add(amount), ok, spellings+1
		}
	}
	return sum, readable && spellings == 1
}

func number(value jsontext.Value) (amount decimal.Decimal, readable bool) {
	text := string(value)
	if value.Kind() != '0' && (json.Unmarshal(value, &text) != nil || !plainNumber.MatchString(text) || grouped.MatchString(text)) {
		return amount, false
	}
	// A float bounds the digits that "1e999999" would otherwise have.
	parsed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return amount, false
	}
	return decimal.NewFromFloat(parsed).Abs(), parsed >= 0
}
