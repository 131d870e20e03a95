package store

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/whoasked/whoasked/internal/store/evidence"
)

// query collects a WHERE clause. Values travel beside the SQL, as ClickHouse's own parameters.
type query struct {
	clauses []string
	args    []any
	fateSQL string // once it has been needed
}

// bind returns the placeholder of a new parameter of a ClickHouse type.
func (q *query) bind(kind string, value any) placeholder {
	name := "p" + strconv.Itoa(len(q.args))
	q.args = append(q.args, clickhouse.Named(name, value))
	return placeholder("{" + name + ":" + kind + "}")
}

// placeholder is SQL that stands for a value. Only bind makes one.
type placeholder string

func (q *query) text(value string) placeholder { return q.bind("String", value) }

func (q *query) time(at evidence.Micros) placeholder {
	return "fromUnixTimestamp64Micro(" + q.bind("Int64", int64(at)) + ", 'UTC')"
}

func (q *query) where(format string, values ...placeholder) {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	q.clauses = append(q.clauses, "("+fmt.Sprintf(format, args...)+")")
}

func (q *query) conditions() string {
	if len(q.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(q.clauses, " AND ")
}
