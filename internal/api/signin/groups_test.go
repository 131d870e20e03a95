package signin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
)

func TestGroupsNeverAddUpToMoreThanOneOfThemGives(t *testing.T) {
	groups := []config.Group{
		{Name: "developers", Enrol: true}, {Name: "auditors", Role: "viewer"}, {Name: "security", Role: "admin"}, {Name: "approvers", Role: "approver"},
		{Name: "support", Role: "approver", Agents: []string{"support-*"}}, {Name: "finance", Role: "approver", Agents: []string{"pay"}},
	}
	for _, c := range []struct {
		in      string
		ceiling tokens.Role
		want    string
	}{
		{"developers Security other", tokens.Admin, " []"},
		{"auditors support developers", tokens.Admin, "approver [support-*]"},
		{"support finance", tokens.Admin, "approver [pay support-*]"},
		{"support approvers finance", tokens.Admin, "approver []"},
		{"support security", tokens.Admin, "admin []"},
		{"support security", tokens.Viewer, "viewer []"},
		{"support", tokens.Viewer, "viewer [support-*]"},
	} {
		for range 2 {
			slices.Reverse(groups)
			role, agents := rights(Person{Groups: strings.Fields(c.in)}.In(groups), c.ceiling)
			if got := fmt.Sprintf("%s %v", role, slices.Sorted(slices.Values(agents))); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		}
	}
}
