package record

import (
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func TestWhatAReceiverIsShown(t *testing.T) {
	findings := []schema.Finding{{Severity: schema.Low}, {Severity: schema.Critical}, {Severity: schema.High}}
	for name, c := range map[string]struct {
		record   Record
		notable  bool
		severity schema.Severity
	}{
		"an allowed call":        {Record{Verdict: &schema.Verdict{Verdict: schema.Allow}}, false, ""},
		"a call with findings":   {Record{Verdict: &schema.Verdict{Findings: findings}}, true, schema.Critical},
		"a source with findings": {Record{Noticed: findings[:1]}, true, schema.Low},
		"a held call":            {Record{Verdict: &schema.Verdict{Approval: "ap-1"}}, true, ""},
		"its approval":           {Record{ApprovalID: "ap-1"}, true, ""},
		"a revocation":           {Record{Revocation: &Revocation{}}, true, ""},
	} {
		if c.record.Notable() != c.notable || c.record.Severity() != c.severity {
			t.Errorf("%s: notable: %v, severity: %q", name, c.record.Notable(), c.record.Severity())
		}
	}
}
