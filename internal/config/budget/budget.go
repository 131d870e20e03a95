// Package budget limits how often an agent calls a tool, and the sum of one of its arguments, over all of its sessions.
package budget

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// Rule is the rule of a budget's findings.
const Rule = "over-budget"

// Budget is an entry of a rules file. Each agent that it matches has a count of its own.
type Budget struct {
	Name  string          `yaml:"name"`
	Agent string          `yaml:"agent"`
	Tool  string          `yaml:"tool"`
	Per   config.Duration `yaml:"per"`
	Calls *int            `yaml:"calls"`
	Sum   *Sum            `yaml:"sum"`
	// Response is hold, deny or alert.
	Response string `yaml:"response"`
}

// Sum limits the total of an argument.
type Sum struct {
	Arg string   `yaml:"arg"`
	Max *float64 `yaml:"max"`
}

var (
	plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN _.-]*$`) })
	rulings   = map[string]schema.Ruling{"": schema.Hold, "hold": schema.Hold, "deny": schema.Deny, "alert": schema.Allow}
)

// Check returns what is wrong with the entry.
func (b *Budget) Check() error {
	switch {
	case b == nil || len(b.Name) > 64 || !plainName().MatchString(b.Name):
		return errors.New("name: use up to 64 letters, digits, spaces and hyphens")
	case !pattern.Setting(cmp.Or(b.Agent, "*")).Valid() || !pattern.Setting(cmp.Or(b.Tool, "*")).Valid():
		return errors.New("agent and tool: each must be a name or a pattern")
	case time.Duration(b.Per) < time.Second:
		return errors.New("per: give the window, such as 24h")
	case b.Calls == nil && b.Sum == nil:
		return errors.New("a budget needs calls, sum or both")
	case b.Calls != nil && *b.Calls < 0:
		return errors.New("calls: must not be negative")
	case b.Sum != nil && (b.Sum.Arg == "" || b.Sum.Max == nil || !(*b.Sum.Max >= 0) || math.IsInf(*b.Sum.Max, 0)):
		return errors.New("sum: needs arg, and a max that is not negative")
	case rulings[b.Response] == "":
		return errors.New("response: use hold, deny or alert")
	}
	return nil
}

// Budgets are all that a policy has.
type Budgets []*Budget

// Charge is what one call takes from one budget. Its JSON is a stored format.
type Charge struct {
	// Key names the count. A change of the limits keeps it, and a change of what is counted does not.
	Key    string          `json:"key"`
	Per    int64           `json:"per"` // in milliseconds
	Amount decimal.Decimal `json:"amount,omitzero"`
	// Deferred is an amount that counts only once the call is let through.
	Deferred decimal.Decimal `json:"deferred,omitzero"`

	budget     *Budget
	unreadable bool
}

// Charges returns what a call would take from each budget that covers it.
func (all Budgets) Charges(agent, tool string, args []byte) (charges []Charge) {
	for _, b := range all {
		if !covers(b.Agent, agent) || !covers(b.Tool, tool) {
			continue
		}
		charge, arg := Charge{Per: time.Duration(b.Per).Milliseconds(), budget: b}, ""
		if b.Sum != nil {
			arg = b.Sum.Arg
			amount, readable := amountAt(args, arg)
			charge.Amount, charge.unreadable = amount, !readable
		}
		charge.Key = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{b.Name, agent, arg})))
		charges = append(charges, charge)
	}
	return charges
}

// covers ignores case, so that no spelling escapes a budget.
func covers(glob, name string) bool {
	return pattern.Name(strings.ToLower(cmp.Or(glob, "*")), strings.ToLower(name))
}

// Defer is for a call that waits if its amount cannot be read. No limit has vetted that amount, so it must not crowd out other calls.
func Defer(charges []Charge) {
	for i, c := range charges {
		if c.unreadable && rulings[c.budget.Response] != schema.Allow {
			charges[i].Amount, charges[i].Deferred = c.Deferred, c.Amount
		}
	}
}

// Sums reports whether the charge depends on the call's arguments.
func (c Charge) Sums() bool { return c.budget.Sum != nil }

// Excess is a budget's objection to a call. Its Ruling is allow if the budget only raises a finding.
type Excess struct {
	Ruling schema.Ruling
	Reason string
}

// excess judges a call by the totals that include it.
func (c Charge) excess(calls int, sum decimal.Decimal) *Excess {
	b, ruling := c.budget, rulings[c.budget.Response]
	switch {
	case b.Calls != nil && calls > *b.Calls:
		return &Excess{ruling, fmt.Sprintf("The agent has used up the %d calls of its budget %q.", *b.Calls, b.Name)}
	case c.unreadable:
		if ruling == schema.Deny {
			ruling = schema.Hold
		}
		return &Excess{ruling, fmt.Sprintf("The budget %q counts %q, which this call does not give as a plain number of zero or more.", b.Name, b.Sum.Arg)}
	case b.Sum != nil && sum.GreaterThan(decimal.NewFromFloat(*b.Sum.Max)):
		return &Excess{ruling, fmt.Sprintf("The call would take the sum of %q past the %s of the budget %q.", b.Sum.Arg, decimal.NewFromFloat(*b.Sum.Max), b.Name)}
	}
	return nil
}
