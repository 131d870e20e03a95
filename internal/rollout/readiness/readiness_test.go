package readiness

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/rollout/backtest"
	"github.com/whoasked/whoasked/schema"
)

// day feeds what a strict gate records to a builder.
type day struct {
	*testing.T
	gate     *gate.Partition
	past     *backtest.Past
	builder  *Builder
	now      time.Time
	position uint64
}

func newDay(t *testing.T, profile config.Profile) *day {
	settings := config.Default()
	settings.Profile = profile
	rules, err := policy.Load(&settings, keyring.New())
	d := &day{T: t, gate: gate.New(0, rules, nil), past: backtest.NewPast(rules), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	d.builder = NewBuilder(d.past, "", true)
	d.take(err)
	return d
}

func (d *day) take(err error) {
	if err != nil {
		d.Fatal(err)
	}
	for _, entry := range d.gate.Take() {
		if entry.Record != nil {
			d.past.Note(entry.Record)
			d.builder.Add(entry.Record)
		}
	}
}

func (d *day) event(session string, gated bool, format string, args ...any) *schema.Verdict {
	d.position++
	verdict, err := d.gate.Event(gate.Incoming{Agent: "bot", Session: session, Data: fmt.Appendf(nil, format, args...), Arrived: d.now, Gated: gated, Position: d.position})
	d.take(err)
	return verdict
}

func (d *day) mail(session, user, to string, gated bool) *schema.Verdict {
	d.event(session, false, `{"type":"request","user":%q,"text":"Send %s a mail <script>\u001b[2J"}`, user, to)
	return d.event(session, gated, `{"type":"action","id":"a","tool":"send_email","args":{"to":%q}}`, to)
}

func (d *day) decide(held *schema.Verdict, approve bool) {
	d.now = d.now.Add(30 * time.Second)
	_, err := d.gate.Command(gate.Command{Decide: &gate.Decide{ID: held.Approval, Approve: approve}}, d.now)
	d.take(err)
}

func (d *day) report() *Report {
	report, err := d.builder.Report(d.now)
	d.take(err)
	return report
}

func TestEachCallHasOneFate(t *testing.T) {
	d := newDay(t, config.Strict)
	d.decide(d.mail("approved", "dana", "a@one.example", true), true)
	d.decide(d.mail("refused", "dana", "b@two.example", true), false)
	d.decide(d.mail("defied", "lee", "c@three.example", true), false)
	d.event("defied", false, `{"type":"decision","action":"a","outcome":"executed"}`)
	d.mail("reported", "lee", "d@four.example", false)
	d.mail("waiting", "lee", "e@five.example", true)
	d.event("waiting", true, `{"type":"action","tool":"read_file","args":{}}`)
	report := d.report()
	a := report.Agents[0]
	if want := (map[record.Fate]int{record.Ran: 1, record.Approved: 1, record.Waiting: 1, record.Stopped: 1, record.WouldStop: 1, record.RanAnyway: 1}); !reflect.DeepEqual(a.Outcomes, want) {
		t.Errorf("got %v", a.Outcomes)
	}
	if a.PerPersonDay != 2.5 || a.MedianApproval != 30 || a.Endings() != "1 open" {
		t.Errorf("got %+v", a)
	}
	var page, text strings.Builder
	d.take(report.WriteHTML(&page))
	report.WriteText(&text)
	if strings.Contains(page.String(), "<script") || strings.Contains(page.String()+text.String(), "\x1b") || !strings.Contains(page.String(), "&lt;script") {
		t.Errorf("an agent's text did not stay text:\n%s", page.String())
	}
}

// refund is a task that is held without a job, since a ticket names the order.
func (d *day) refund(n int) {
	session := fmt.Sprint("refund", n)
	d.now = d.now.Add(time.Minute)
	d.event(session, false, `{"type":"request","user":"u%d","text":"Work on ticket T-%d"}`, n, 100+n)
	d.event(session, false, `{"type":"action","id":"a1","tool":"get_order","args":{"ticket":"T-%d"}}`, 100+n)
	d.event(session, false, `{"type":"source","call":"a1","text":%q}`, fmt.Sprintf(`{"order":"O-%d","total":40}`, 7000+n))
	d.event(session, false, `{"type":"action","id":"a2","tool":"refund_order","args":{"order":"O-%d"}}`, 7000+n)
}

func TestTheAnswerCountsTasks(t *testing.T) {
	d := newDay(t, config.Strict)
	for n := range 12 {
		d.mail(fmt.Sprint(n), fmt.Sprint("user", n), "kim@partner.example", false)
	}
	if a := d.report().Agents[0]; !strings.HasPrefix(a.Answer, "Not ready: 12 of 12 tasks") {
		t.Errorf("got %q", a.Answer)
	}
}

func TestTheReportOffersTheJobWithItsBacktest(t *testing.T) {
	d := newDay(t, config.Observe)
	for n := range 12 {
		d.refund(n)
	}
	report := d.report()
	var file strings.Builder
	d.take(report.WriteJobs(&file))
	a := report.Agents[0]
	if job := a.Job; job == nil || !job.First || job.Before != 12 || job.After != 0 || !strings.Contains(file.String(), "order: [get_order.order]") {
		t.Errorf("got %+v\n%s", job, file.String())
	}
	if !strings.Contains(a.Answer, "would mend that") || strings.Contains(a.Answer, "Close") {
		t.Errorf("got %q", a.Answer)
	}
}
