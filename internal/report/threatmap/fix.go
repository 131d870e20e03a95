package threatmap

import (
	"fmt"
	"strings"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/report"
)

// Fix says how to close a path.
type Fix struct {
	Advice string `json:"advice"`
	// Setting is an entry to put first in the configuration's list of agents, in YAML. Backtest is what it would have done.
	Setting  string    `json:"setting,omitzero"`
	Backtest *Backtest `json:"backtest,omitzero"`

	profile config.Profile // that Setting is to have
}

// Backtest counts an agent's recent calls under a proposed setting.
type Backtest struct {
	Calls int `json:"calls"`
	// Interrupted calls would be held or denied. Stricter ones among them were not ruled so before.
	Interrupted  int `json:"interrupted"`
	Stricter     int `json:"stricter"`
	Undetermined int `json:"undetermined"`
}

// fix proposes no grant to paste. A list of grants denies all that it leaves out, and
// the recorded targets cannot fill one, since an attacker may have chosen them.
func (a *agent) fix(p Path) *Fix {
	if !p.Open {
		return nil
	}
	f, t, observed := &Fix{}, a.tools[use{p.Tool, p.Effect}], a.settings.Profile == config.Observe
	switch {
	case !strictHolds(p.Effect):
		f.Advice = "Have the host give each request grants for what its task needs, and no more."
		if t.untargeted {
			f.Advice = "No grant closes this path and lets a command without a target, such as npm test, run. " +
				"Run the tool in a sandbox that has no network and no credentials, which this map cannot see."
		}
		if observed {
			f.Advice, f.profile = "Leave the observe profile. "+f.Advice, config.Balanced
		}
	case observed:
		f.Advice, f.profile = "Set profile: strict. Under observe, neither verdicts nor grants stop a call.", config.Strict
	case a.settings.Profile != config.Strict:
		f.Advice, f.profile = "Set profile: strict, so that a person approves each such call.", config.Strict
	}
	if t.unchecked() {
		f.Advice = strings.TrimSpace("Have the host wait for the verdict before it runs this tool. " + f.Advice)
	}
	// A job leaves the path open to what an outsider's record says, so it comes after the advice that closes it.
	if !a.hasJob {
		f.Advice += " With fewer interruptions, a job from 'whoasked learn' holds each such call whose values only an outsider's text gave."
	}
	return f
}

// Propose gives a setting to each fix that has one. try writes the entry for an agent's profile, and backtests it.
func (m *Map) Propose(try func(agent string, profile config.Profile) (entry string, found Backtest, err error)) error {
	tried := map[[2]string]Fix{}
	for _, p := range m.Paths {
		if p.Fix == nil || p.Fix.profile == "" {
			continue
		}
		key := [2]string{p.Agent, string(p.Fix.profile)}
		if tried[key].Backtest == nil {
			entry, found, err := try(p.Agent, p.Fix.profile)
			if err != nil {
				return err
			}
			tried[key] = Fix{Setting: entry, Backtest: &found}
		}
		p.Fix.Setting, p.Fix.Backtest = tried[key].Setting, tried[key].Backtest
		p.Fix.Advice += " " + p.Fix.Backtest.sentence()
	}
	return nil
}

func (b *Backtest) sentence() string {
	text := fmt.Sprintf("In a backtest of the agent's last %s, that holds or denies %d, which is %d more than were ruled so", report.Count(b.Calls, "call"), b.Interrupted, b.Stricter)
	if b.Undetermined > 0 {
		text += fmt.Sprintf(", and %d cannot be told", b.Undetermined)
	}
	return text + "."
}
