package gate

import (
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

func hidingCases(c *config.Config) {
	c.Redaction.Patterns = []string{`case-[A-Z]{2}-\d+`}
}

// reload puts other settings in force, with the same keys or with rotated ones.
func (b *bench) reload(change func(*config.Config), rotate bool) {
	settings, keys := config.Default(), b.rules.Keys
	settings.Organization = b.rules.Config.Organization
	if change != nil {
		change(&settings)
	}
	if rotate {
		keys.Rotate()
	}
	var err error
	b.rules, err = policy.Load(&settings, keys)
	b.must(err)
	b.gate.SetPolicy(b.rules)
}

func TestASessionKeepsItsRevocationsAndGrantsWhenRedactionChanges(t *testing.T) {
	for name, step := range map[string]struct {
		before, after func(*config.Config)
		rotate        bool
	}{"a new pattern": {nil, hidingCases, false}, "a pattern is removed": {hidingCases, nil, false}, "new keys": {hidingCases, hidingCases, true}} {
		for restart, between := range map[string]func(*bench){"reload": func(*bench) {}, "crash": (*bench).crash, "checkpoint": func(b *bench) { b.save(); b.crash() }} {
			t.Run(name+", "+restart, func(t *testing.T) {
				b := newBench(t, step.before)
				for _, session := range []string{"case-AB-1", "case-AB-2", "case-AB-3"} {
					b.ask(session, "Send bob@partner.example the figures", `,"grants":[{"tool":"send_email"}]`)
				}
				b.revoke(record.Scope{Agent: "bot", Session: "case-AB-1"}, 0)
				b.reload(step.after, step.rotate)
				between(b)
				b.revoke(record.Scope{Agent: "bot", Session: "case-AB-2"}, 0)

				b.expect(schema.Deny, "case-AB-1", "send_email", mailBob)
				b.expect(schema.Deny, "case-AB-2", "send_email", mailBob)
				b.expect(schema.Deny, "case-AB-3", "read_file", `{"path":"a.txt"}`)
				allowed := b.expect(schema.Allow, "case-AB-3", "send_email", mailBob)
				b.same("confirmation", b.confirm("case-AB-3", allowed.Action, "send_email", mailBob), "")
				b.same("the id is hidden", strings.Contains(allowed.Session, "REDACTED"), step.before != nil)
			})
		}
	}
}

func TestARevokedTargetStaysRevokedOnceAPatternHidesIt(t *testing.T) {
	b := newBench(t, nil)
	b.revoke(record.Scope{Target: "case-AB-7@partner.example"}, 0)
	b.reload(hidingCases, false)
	b.ask("s", "Send case-AB-7@partner.example the figures", "")
	b.expect(schema.Deny, "s", "send_email", `{"to":"case-AB-7@partner.example"}`)
}
