//go:build unix

package bench

import (
	"net/http"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/store"
)

// BenchmarkSearch asks for the newest page of each search. One that matches little must look at every record.
func BenchmarkSearch(b *testing.B) {
	s := servicetest.Start(b, "{fsync: false, agents: [{name: careful, profile: strict}]}")
	playPatterns(s.Admin)
	oldest := multiply(b, s.ClickHouse.DSN())
	for _, search := range []struct{ name, query string }{
		{"tool", "tool=send_email3"}, {"tool that is rare", "tool=send_email"}, {"verdict", "verdict=deny"}, {"user", "user=user77"},
		{"domain", "target=" + oldest + ".example"}, {"origin", "origin=file:" + oldest}, {"dates", "since=20d&until=19d&verdict=hold"},
		{"fate", "fate=stopped"}, {"several", "tool=send_email3&verdict=deny&user=user50&since=31d"},
		{"common words", "text=revenue+tenth"}, {"rare word", "text=" + oldest},
	} {
		b.Run(search.name, func(b *testing.B) {
			for b.Loop() {
				var page store.Page[record.Record]
				if s.Admin.Call(http.MethodGet, "/v1/events?order=newest&"+search.query, nil, &page); len(page.Items) == 0 {
					b.Fatal("nothing was found")
				}
			}
		})
	}
}
