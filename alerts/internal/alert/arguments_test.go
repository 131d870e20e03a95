package alert

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoLongTextOrListCrowdsOutAnAmount(t *testing.T) {
	const small = `{"subject":"Rent, amount: 1 @channel","amount":1840.00}`
	large := `{"a":"` + strings.Repeat("x", 9000) + `","b":[` + strings.Repeat("1,", 900) + `1],"total":12345678901234567891}`
	for args, want := range map[string]string{small: `amount: 1840.00, subject: "Rent, amount: 1 [@]channel"`, large: "total: 12345678901234567891"} {
		a := Alert{Args: Abridge([]byte(args))}
		if got := a.Description(); !strings.HasPrefix(got, "Arguments: "+want) || len(a.Args) > maxArgsBytes || !json.Valid(a.Args) {
			t.Errorf("%.40s gave %q and %s", args, got, a.Args)
		}
	}
	if got := (&Alert{Args: Abridge(nil)}).Description(); got != "" {
		t.Errorf("no arguments gave %q", got)
	}
}
