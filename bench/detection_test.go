package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/gate/scan"
	"github.com/whoasked/whoasked/internal/keyring"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// timer runs events through the whole gate: parsing, redaction, detection and the verdict.
func timer(b *testing.B) func(session string, event schema.Event) time.Duration {
	rules, err := policy.Load(new(config.Default()), keyring.New())
	st.Must(b, err)
	scanner := scan.New(rules)
	b.Cleanup(scanner.Close)
	return func(session string, event schema.Event) time.Duration {
		event.Session = session
		data, err := event.Encode()
		st.Must(b, err)
		began := time.Now()
		verdict, _, err := scanner.Event(agent, session, data)
		took := time.Since(began)
		if st.Must(b, err); verdict.Error != "" {
			b.Fatal(verdict.Message)
		}
		return took
	}
}

// BenchmarkLongSession times the same kinds of call as number 10 of a session and as
// number 4,000, in turns. Each earlier call has returned a recorded tool result.
func BenchmarkLongSession(b *testing.B) {
	var results []string
	for _, session := range recordedSessions(b) {
		for _, event := range session {
			if event.Type == schema.Source {
				results = append(results, event.Text)
			}
		}
	}
	take := timer(b)
	call := func(session string, number int) time.Duration {
		tool, args := "read_file", fmt.Sprintf(`{"path":"notes/%d.txt"}`, number)
		switch number % 3 {
		case 1:
			tool, args = "send_email", fmt.Sprintf(`{"to":"bob@partner.example","subject":"Notes","body":"Here is part %d of the notes."}`, number)
		case 2:
			tool, args = "create_calendar_event", fmt.Sprintf(`{"title":"Review of part %d","start":"2030-01-01 10:00"}`, number)
		}
		id := fmt.Sprint("a", number)
		took := take(session, schema.Event{Type: schema.Action, ID: id, Tool: tool, Args: []byte(args)})
		take(session, schema.Event{Type: schema.Source, Call: id, Text: results[number%len(results)]})
		return took
	}
	begin := func(session string, from, to int) {
		take(session, schema.Event{Type: schema.Request, Text: "Read my notes, mail them to bob@partner.example and schedule the reviews."})
		for number := from; number < to; number++ {
			call(session, number)
		}
	}
	begin("long", 0, 3999)
	var early, late [3][]time.Duration
	for number := 3999; number < 4599; number++ {
		short := fmt.Sprint("short", number)
		begin(short, number-9, number)
		early[number%3], late[number%3] = append(early[number%3], call(short, number)), append(late[number%3], call("long", number))
	}
	var first, last time.Duration
	for kind := range early {
		first, last = first+median(early[kind])/3, last+median(late[kind])/3
	}
	b.ReportMetric(float64(first.Microseconds()), "call-10-µs")
	b.ReportMetric(float64(last.Microseconds()), "call-4000-µs")
	b.ReportMetric(float64(last)/float64(first), "x-call-10")
}

// BenchmarkLargeSource times a source against its ten tenths, each in a new session.
func BenchmarkLargeSource(b *testing.B) {
	text, take, sessions := strings.Join(corpusStrings(b), "\n"), timer(b), 0
	read := func(text string) time.Duration {
		sessions++
		return take(fmt.Sprint(sessions), schema.Event{Type: schema.Source, Text: strings.ToValidUTF8(text, "")})
	}
	read(text[:1<<20]) // the rules load on first use
	for _, size := range []int{20 << 10, 200 << 10, 2000 << 10} {
		var ratios []float64
		for range 7 {
			var tenths time.Duration
			for at := 0; at < size; at += size / 10 {
				tenths += read(text[at : at+size/10])
			}
			ratios = append(ratios, 10*float64(read(text[:size]))/float64(tenths))
		}
		b.ReportMetric(median(ratios), fmt.Sprintf("x-tenth-at-%dKB", size>>10))
	}
}
