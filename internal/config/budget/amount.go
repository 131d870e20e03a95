package budget

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
)

// plainNumber is text that every tool reads as the same number. "1,500" and "1.500" are 1500 or 1.5, by country.
var (
	plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*-?\d+(\.\d+)?\s*$`) })
	grouped     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*-?[1-9]\d{0,2}\.\d{3}\s*$`) })
)

// mostAmounts bounds the work for one call. A call with more cannot be read.
const mostAmounts = 10_000

// amountAt adds up the numbers at a dotted path, through any lists on the way. A negative number
// is not readable, and counts by its size, since a person may still let the call run.
func amountAt(args []byte, path string) (sum decimal.Decimal, readable bool) {
	a := adder{in: jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true)), readable: true}
	err := a.add(path)
	return a.sum, a.readable && err == nil
}

// adder reads the arguments once, and keeps none of them.
type adder struct {
	in       *jsontext.Decoder
	sum      decimal.Decimal
	amounts  int
	readable bool
}

var errTooMany = errors.New("too many amounts")

func (a *adder) add(path string) error {
	switch kind := a.in.PeekKind(); {
	case kind == '[':
		return a.each(']', func() error { return a.add(path) })
	case kind == '{' && path != "":
		return a.addMember(path)
	}
	if a.amounts++; a.amounts > mostAmounts {
		return errTooMany
	}
	value, err := a.in.ReadValue()
	if err != nil || path != "" {
		a.readable = false
		return err
	}
	amount, readable := number(value)
	a.sum, a.readable = a.sum.Add(amount), a.readable && readable
	return nil
}

// addMember wants one spelling of the name. Many decoders ignore case, so a second could be the one that the tool reads.
func (a *adder) addMember(path string) error {
	name, rest, _ := strings.Cut(path, ".")
	spellings := 0
	err := a.each('}', func() error {
		key, err := a.in.ReadToken()
		if err != nil || !strings.EqualFold(key.String(), name) {
			return cmp.Or(err, a.in.SkipValue())
		}
		spellings++
		return a.add(rest)
	})
	a.readable = a.readable && spellings == 1
	return err
}

// each calls next until the list or object ends.
func (a *adder) each(end jsontext.Kind, next func() error) error {
	_, err := a.in.ReadToken()
	for err == nil && a.in.PeekKind() != end {
		err = next()
	}
	if err == nil {
		_, err = a.in.ReadToken()
	}
	return err
}

func number(value jsontext.Value) (amount decimal.Decimal, readable bool) {
	const longest = 400 // beyond the digits of any float
	if len(value) > longest {
		return amount, false
	}
	text := string(value)
	if value.Kind() != '0' && (json.Unmarshal(value, &text) != nil || !plainNumber().MatchString(text) || grouped().MatchString(text)) {
		return amount, false
	}
	// A float bounds the digits that "1e999999" would otherwise have.
	parsed, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return amount, false
	}
	return decimal.NewFromFloat(parsed).Abs(), parsed >= 0
}
