package backtest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const undetermined schema.Ruling = ""

// judge applies to stored records what the gate applies to events.
type judge struct {
	past      *Past
	candidate *policy.Policy
	// before judged the latest call. Other records do not say what judged them.
	before *policy.Policy
	// wholeSessions says that some rule or catalog entry depends on a session's other events.
	wholeSessions bool
	sessions      sessions
	budgets       budgets
	agents        map[agentKey]*agentSettings
	// Of the latest call: why it is undetermined if it is, and what exceptions would have to cover.
	gap    detectors.Gap
	alarms []detectors.Alarm
}

type agentKey struct {
	before *policy.Policy
	name   string
}

// agentSettings compares one agent's settings.
type agentSettings struct {
	then, now                config.Agent
	sameCeiling, sameBudgets bool
}

func newJudge(past *Past, candidate *policy.Policy) *judge {
	j := &judge{past: past, candidate: candidate, before: cmp.Or(past.Current, candidate), agents: map[agentKey]*agentSettings{}}
	for _, before := range past.policies {
		j.wholeSessions = j.wholeSessions || candidate.Engine.NeedsSessions(before.Engine) || !slices.Equal(untrusted(before), untrusted(candidate))
		if !sameBudgets(before, candidate) {
			j.budgets.count(candidate.Engine.Budgets())
		}
	}
	if j.sessions.generation = 32 << 10; j.wholeSessions {
		j.sessions.generation = 4 << 10
	}
	return j
}

func untrusted(p *policy.Policy) (patterns []string) {
	for _, agent := range p.Config.Agents {
		if agent.UntrustedRequester() {
			patterns = append(patterns, agent.Name)
		}
	}
	return patterns
}

// types are the records that must be read.
func (j *judge) types() []schema.Type {
	types := []schema.Type{schema.Request, schema.Action}
	if j.wholeSessions {
		types = append(types, schema.Source, schema.Message, schema.Plan)
	}
	if j.wholeSessions || len(j.budgets.all) > 0 {
		types = append(types, schema.Decision, record.Approval)
	}
	return types
}

// lookBack is how much earlier than its calls a backtest must start to read.
func (j *judge) lookBack() time.Duration {
	span := sessionSpan
	for _, b := range j.budgets.all {
		span = max(span, time.Duration(b.Per))
	}
	return span
}

func (j *judge) settings(name string) *agentSettings {
	key := agentKey{j.before, name}
	if j.agents[key] == nil {
		then, now := j.before.Config.For(name), j.candidate.Config.For(name)
		j.agents[key] = &agentSettings{then, now, reflect.DeepEqual(then.Ceiling, now.Ceiling), sameBudgets(j.before, j.candidate)}
	}
	return j.agents[key]
}

// take returns the new ruling on a call, and only remembers other records.
func (j *judge) take(r *record.Record) schema.Ruling {
	j.gap, j.alarms = "", nil
	s, isCall := j.sessions.of(r), r.Type == schema.Action && r.Verdict != nil
	s.note(r)
	j.budgets.follow(s, r)
	var judgedBy *policy.Policy
	if isCall {
		judgedBy = j.past.policies[r.Verdict.Policy]
		j.before = cmp.Or(judgedBy, j.before)
	} else if r.Type == record.Approval || r.Type == schema.Action {
		return undetermined
	}
	agent := j.settings(r.Agent)
	result, gap := j.candidate.Engine.Rejudge(&s.trace, detectors.Replay{
		Record: r, Before: j.before.Engine, Metadata: agent.then.Capture == config.Metadata,
		Strict: agent.now.Profile == config.Strict, WasStrict: agent.then.Profile == config.Strict,
		Untrusted: agent.now.UntrustedRequester(), WasUntrusted: agent.then.UntrustedRequester(),
	})
	if !isCall {
		return undetermined
	}
	j.gap, j.alarms = cmp.Or(gap, detectors.NotKept), result.Alarms
	ruling := undetermined
	if gap == "" && judgedBy != nil {
		ruling = result.Ruling
	}
	// A person's approval of an earlier call would have covered this one again.
	if ruling == schema.Hold && result.Question != nil && r.Verdict.Repeats != "" {
		ruling = r.Ruling()
	}
	standing := gate.StandingOf(r)
	if r.Revocation != nil && ruling != schema.Deny {
		s.unrevoked = true
	}
	ruling = stricter(ruling, gateRuling(r, s, agent, standing))
	ruling = stricter(ruling, j.budgets.judge(r, s, agent, ruling))
	switch {
	case r.Evidence == nil || judgedBy == nil:
		return undetermined
	case agent.now.Profile == config.Observe && agent.then.Profile != config.Observe && (!standing.Revoked || s.revokedByRule):
		return schema.Allow
	case ruling == schema.Hold && standing.Crowded:
		return schema.Deny
	}
	return ruling
}

// stricter knows the answer if one side denies, whatever the other would say.
func stricter(a, b schema.Ruling) schema.Ruling {
	switch {
	case a == schema.Deny || b == schema.Deny:
		return schema.Deny
	case a == undetermined || b == undetermined:
		return undetermined
	case b.Stricter(a):
		return b
	}
	return a
}

// gateRuling is what revocations, grants and the ceiling say.
func gateRuling(r *record.Record, s *session, agent *agentSettings, standing gate.Standing) schema.Ruling {
	ruling := schema.Allow
	switch {
	case standing.Revoked && s.unrevoked:
		ruling = undetermined // the record does not say whether an operator had revoked it too
	case standing.Revoked:
		return schema.Deny
	case standing.Unjudged:
		ruling = schema.Hold
	}
	within := func(ceiling []schema.Grant) bool { return gate.WithinCeiling(ceiling, r, s.cwd) }
	switch {
	case agent.sameCeiling && standing.OutsideGrant:
		return schema.Deny
	case agent.sameCeiling:
	case r.Evidence == nil || slices.ContainsFunc(r.Targets, func(t record.Target) bool { return hidden(t.Value) }):
		return undetermined
	case !within(agent.now.Ceiling), standing.OutsideGrant && within(agent.then.Ceiling):
		return schema.Deny
	case standing.OutsideGrant && (s.granted || !s.asked):
		return undetermined // the old ceiling refused it before the session's grants were looked at
	}
	return ruling
}

// hidden reports whether a text has a placeholder or a pseudonym in it.
func hidden(text string) bool { return strings.Contains(text, "[REDACTED:") }
