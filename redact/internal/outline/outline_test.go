package outline

import (
	"slices"
	"testing"
)

// collector keeps the values under the keys "user" and "password".
type collector struct {
	text   string
	values []string
}

func (*collector) Keeps(key string) bool { return key == "user" || key == "password" }
func (*collector) Header([]Scalar) bool  { return false }
func (*collector) Row([]Scalar)          {}

func (c *collector) Object(fields []Field) {
	for _, field := range fields {
		for _, value := range field.Scalars {
			c.values = append(c.values, value.In(c.text))
		}
	}
}

func TestEveryNotationGivesTheSameValues(t *testing.T) {
	for _, text := range []string{
		`{"user": "ann", "Password": ["one", "two"]}`,
		`It printed {"a": {"user": "ann", "password": {"old": "one", "new": "two"`,
		"user: ann\npassword:\n  - one\n  - 'two'\nport: 5\n",
		"     1\tuser: ann\n     2\tpassword:\n     3\t  old: one\n     4\t  new: two\n     5\tport: 5\n",
		"login {\n  user = \"ann\"\n  password = [\"one\", \"two\"]\n  port = 5\n}\n",
	} {
		c := &collector{text: text}
		if Read(text, nil, c); !slices.Equal(c.values, []string{"ann", "one", "two"}) {
			t.Errorf("%q: got %q", text, c.values)
		}
	}
}

func TestARowsCellsLoseTheirPaddingQuotesAndBorders(t *testing.T) {
	for line, separator := range map[string]string{"1,\"a, b\",c\n": ",", "| 1 | a, b | c |\n": "|", "1\ta, b\tc\n": "\t", "1    a, b   c\n": Gap} {
		cells, next := Row(nil, line+"rest", 0, separator)
		var got []string
		for _, cell := range cells {
			got = append(got, cell.In(line))
		}
		if !slices.Equal(got, []string{"1", "a, b", "c"}) || next != len(line) {
			t.Errorf("%q: got %q, and the next line at %d", line, got, next)
		}
	}
}
