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

func newDay(t *testing.T) *day {
	settings := config.Default()
	settings.Profile = config.Strict
	rules, err := policy.Load(&settings, keyring.New())
	d := &day{T: t, gate: gate.New(0, rules, nil), past: backtest.NewPast(rules), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
	d.builder = NewBuilder(d.past, true)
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
	d := newDay(t)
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

func TestADraftIsAsNarrowAsItsPatternAllows(t *testing.T) {
	for address, want := range map[string]string{"kim@partner.example%.0s": "kim@partner.example", "kim%s@partner.example": "*@partner.example", "kim@partner%s.example": ""} {
		d := newDay(t)
		for i := range 6 {
			d.mail(fmt.Sprint(i), "dana", fmt.Sprintf(address, fmt.Sprint(i)), false)
		}
		a := d.report().Agents[0]
		if p := a.Patterns[0]; len(p.Draft) != 1 || p.Draft[0].Target != want || p.Draft[0].Rule != "needs-approval" || p.LetsThrough != 6 || a.Remaining != 0 {
			t.Errorf("%s: got %+v", address, p)
		}
	}
}

func TestADraftThatFreesARefusedCallIsOnlyAComment(t *testing.T) {
	d := newDay(t)
	d.mail("one", "dana", "kim@partner.example", false)
	d.mail("two", "dana", "kim@partner.example", false)
	d.decide(d.mail("three", "dana", "kim@partner.example", true), false)
	report := d.report()
	var file strings.Builder
	d.take(report.WriteDrafts(&file))
	if a := report.Agents[0]; a.Patterns[0].Dangerous != 1 || a.Remaining != 3 || !strings.Contains(file.String(), "\n#  - rule:") {
		t.Errorf("got %+v\n%s", a.Patterns[0], file.String())
	}
}
