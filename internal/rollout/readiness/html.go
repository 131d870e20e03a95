package readiness

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
)

//go:embed report.html
var pageSource string

var functions = template.FuncMap{
	"number": func(n int) string { return humanize.Comma(int64(n)) },
	"count":  report.Count,
	"plain":  func(text string) string { return visible.Brief(text, 400) },
	"class":  func(fate record.Fate) string { return strings.ReplaceAll(string(fate), " ", "-") },
	"percent": func(part, whole int) string {
		return fmt.Sprintf("%.2f", 100*float64(part)/float64(max(whole, 1)))
	},
	"chart": chartOf,
}

// WriteHTML writes one page that loads nothing and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	return template.Must(template.New("report").Funcs(functions).Parse(pageSource)).Execute(w, r)
}

// chart is the interruptions of each day, with those days too that had no call.
type chart struct {
	Days    []Day
	Highest int
}

func chartOf(r *Report, a *Agent) (c chart) {
	const leastDays, mostDays = 7, 92
	day, _ := time.Parse(time.DateOnly, r.To)
	for ; len(c.Days) < leastDays || len(c.Days) < mostDays && day.Format(time.DateOnly) >= r.From; day = day.AddDate(0, 0, -1) {
		next := Day{Date: day.Format(time.DateOnly)}
		if known := a.days[next.Date]; known != nil {
			next = *known
		}
		c.Days, c.Highest = append(c.Days, next), max(c.Highest, next.Held+next.Denied)
	}
	slices.Reverse(c.Days)
	return c
}

func (c chart) First() string { return c.Days[0].Date }
func (c chart) Last() string  { return c.Days[len(c.Days)-1].Date }
