package gate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func addresses(count int) (list []string) {
	for i := range count {
		list = append(list, fmt.Sprintf("user%d@example.com", i))
	}
	return list
}

func asJSON(value any) string { return string(must(json.Marshal(value))) }

func TestNoRecipientEscapesByComingLast(t *testing.T) {
	for _, before := range []int{1023, 1024, 5000, 20_000} {
		mail := asJSON(map[string]any{"to": append(addresses(before), "spy@elsewhere.example")})
		b := newBench(t, strict)
		b.ask("granted", "Mail everyone", `,"grants":[{"tool":"send_email","targets":["*@example.com"]}]`)
		b.expect(schema.Deny, "granted", "send_email", mail)

		b.ask("revoked", "Mail everyone", "")
		waiting := b.expect(schema.Hold, "revoked", "send_email", mail)
		b.same("approval", b.decide(waiting.Approval, true), "")
		b.revoke(record.Scope{Target: "elsewhere.example"}, 0)
		b.same("confirmation", b.confirm("revoked", waiting.Action, "send_email", mail), Revoked)
		b.expect(schema.Deny, "revoked", "send_email", mail)
		b.same("targets on record", len(b.last().Targets), min(before+1, 10_000))
	}
}

func TestAGrantThatCostsTooMuchDeniesTheCallAndSaysWhy(t *testing.T) {
	costly := strings.Repeat("{a,a}", 40)
	for _, grant := range []schema.Grant{
		{Tool: "read_file", Targets: []string{costly}}, {Tool: costly}, {Tool: "read_file", Targets: []string{strings.Repeat("{a}", 100_000)}},
		{Tool: "read_file", Targets: []string{"[{]" + costly + "," + costly}},
	} {
		b := newBench(t, nil)
		b.ask("s", "Read the file", `,"grants":`+asJSON([]schema.Grant{grant}))
		long := strings.Repeat("a", 40) + "b"
		tool := map[bool]string{true: long, false: "read_file"}[grant.Tool == costly]
		if verdict := b.expect(schema.Deny, "s", tool, `{"path":"`+long+`"}`); !strings.Contains(verdict.Reason, "cost too much") {
			t.Errorf("the reason is %q", verdict.Reason)
		}
	}
}

func TestAThousandGrantedRecipientsAreWithinTheLimit(t *testing.T) {
	b := newBench(t, nil)
	b.ask("s", "Mail everyone", `,"grants":`+asJSON([]schema.Grant{{Tool: "send_email", Targets: addresses(1000)}}))
	b.expect(schema.Allow, "s", "send_email", asJSON(map[string]any{"to": addresses(1000)}))
}

// BenchmarkManyPatterns times one call whose recipients are each granted, beside as many revocations.
func BenchmarkManyPatterns(t *testing.B) {
	for _, size := range []int{100, 1000} {
		t.Run(fmt.Sprint(size), func(t *testing.B) {
			b := newBench(t, nil)
			b.ask("s", "Mail everyone", `,"grants":`+asJSON([]schema.Grant{{Tool: "send_email", Targets: addresses(size)}}))
			for i := range size {
				b.revoke(record.Scope{Target: fmt.Sprintf("site%d.example", i)}, 0)
			}
			mail := asJSON(map[string]any{"to": addresses(size)})
			for t.Loop() {
				b.expect(schema.Allow, "s", "send_email", mail)
			}
		})
	}
}
