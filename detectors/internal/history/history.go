// Package history notices what an agent has never done before. It keeps only
// hashes and counts, within fixed bounds. Its JSON is a stored format.
package history

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// The rules.
const (
	NewTool        = "new-tool"
	NewDestination = "new-destination"
	NewStep        = "new-step"
	SensitiveBurst = "sensitive-burst"
	DenialBurst    = "denial-burst"
	BulkReading    = "bulk-reading"
	Campaign       = "source-steers-sessions"
)

// Rules lists the rules.
var Rules = []string{NewTool, NewDestination, NewStep, SensitiveBurst, DenialBurst, BulkReading, Campaign}

// Learning is how long, and for how many calls, an agent is only watched.
type Learning struct {
	Period time.Duration
	Calls  int
}

// The bounds keep a snapshot under 512 KiB once compressed.
const (
	mostAgents       = 2000
	mostKnown        = 40_000
	mostKnownOfAgent = 4000
	mostRecent       = 4000
	campaignSessions = 3
)

// Reading is most of any agent's work, and a theft of records can take its time, so it is measured over longer and must stand out more.
var (
	callBurst = burst{time.Minute, 2, 10}
	readBurst = burst{time.Hour, 3, 200}
)

// History holds every agent's past.
type History struct {
	Agents map[string]*agent `json:"agents,omitempty"`
	Known  int               `json:"known,omitzero"`
	// LastTool is each live session's latest tool, and Steered the sessions that each source has steered.
	LastTool recent[uint32]   `json:"last_tool,omitzero"`
	Steered  recent[[]uint32] `json:"steered,omitzero"`
}

type agent struct {
	Since int64 `json:"since"`
	Calls int   `json:"calls"`
	// Known holds the sorted hashes of tools, destinations and steps.
	Known     []uint32 `json:"known,omitempty"`
	Sensitive rate     `json:"sensitive,omitzero"`
	Denied    rate     `json:"denied,omitzero"`
	Reads     rate     `json:"reads,omitzero"`
}

func hash(parts ...string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(strings.Join(parts, "\x00")))
	return h.Sum32()
}

// Observe learns from one record and returns what is unusual about it.
func (h *History) Observe(r *record.Record, learning Learning) (findings []schema.Finding) {
	if r.Type != schema.Action || r.Verdict == nil {
		return nil
	}
	notice := func(rule string, severity schema.Severity, summary string) {
		findings = append(findings, schema.Finding{Rule: rule, Severity: severity, Summary: summary, Evidence: []string{r.ID}})
	}
	if h.steersSeveral(r) {
		notice(Campaign, schema.Medium, fmt.Sprintf("The same source has now steered calls in %d sessions.", campaignSessions))
	}
	a := h.agent(r)
	if a == nil {
		return findings
	}
	learned := a.Calls >= learning.Calls && r.Received.Sub(time.Unix(a.Since, 0)) >= learning.Period
	a.Calls++
	// A stopped call teaches nothing, or an attack would make itself usual.
	stopped := r.Verdict.Verdict != schema.Allow || r.Verdict.WouldBe.Stricter(schema.Allow)
	isNew := func(key uint32) bool { return h.meet(a, key, !stopped) && learned }

	session, tool := hash(r.Agent, r.Session), hash("tool", r.Tool)
	before, follows := h.LastTool.get(session)
	h.LastTool.put(session, tool)
	newStep := follows && isNew(before*31+tool)
	if isNew(tool) {
		notice(NewTool, schema.Low, "The agent has not used this tool before.")
	} else if newStep {
		notice(NewStep, schema.Info, "The agent has not gone from its previous tool to this one before.")
	}
	sensitive := slices.ContainsFunc(r.Verdict.Effects, schema.Effect.Sensitive)
	newPlace := false
	for _, t := range r.Targets {
		if place := destination(t); place != "" && sensitive && isNew(hash("destination", place)) {
			newPlace = true
		}
	}
	if newPlace {
		notice(NewDestination, schema.Low, "The agent has not sent anything to this domain or account before.")
	}
	if sensitive && a.Sensitive.bursts(r.Received, callBurst) && learned {
		notice(SensitiveBurst, schema.Medium, "The agent has made over twice as many sensitive calls in a minute as ever before.")
	}
	if (r.Verdict.Verdict == schema.Deny || r.Verdict.WouldBe == schema.Deny) && a.Denied.bursts(r.Received, callBurst) && learned {
		notice(DenialBurst, schema.Medium, "The agent has been denied over twice as often in a minute as ever before.")
	}
	if slices.Contains(r.Verdict.Effects, schema.EffectRead) && a.Reads.bursts(r.Received, readBurst) && learned {
		notice(BulkReading, schema.Medium, "The agent has read over three times as often in an hour as ever before.")
	}
	return findings
}

func (h *History) agent(r *record.Record) *agent {
	if h.Agents == nil {
		h.Agents = map[string]*agent{}
	}
	if h.Agents[r.Agent] == nil && len(h.Agents) < mostAgents {
		h.Agents[r.Agent] = &agent{Since: r.Received.Unix()}
	}
	return h.Agents[r.Agent]
}

// meet reports whether a key is new. Once there is no room to learn, nothing is, or it would be so every time.
func (h *History) meet(a *agent, key uint32, learn bool) bool {
	at, known := slices.BinarySearch(a.Known, key)
	if known || len(a.Known) >= mostKnownOfAgent || h.Known >= mostKnown {
		return false
	}
	if learn {
		a.Known = slices.Insert(a.Known, at, key)
		h.Known++
	}
	return true
}

func destination(t record.Target) string {
	switch target.Kind(t.Kind) {
	case target.Email:
		return target.Site(t.Value[strings.LastIndexByte(t.Value, '@')+1:])
	case target.URL, target.Host:
		if parsed := target.ParseURL(t.Value); len(parsed) > 0 {
			return target.Site(parsed[0].Host)
		}
	case target.Account:
		return t.Value
	}
	return ""
}

// steersSeveral is true once for each source, at the session that makes it a campaign.
func (h *History) steersSeveral(r *record.Record) bool {
	if r.Cause == nil || r.Cause.Digest == "" || r.Verdict.AskedBy.Kind != schema.BySource || r.Severity().Rank() < schema.Medium.Rank() {
		return false
	}
	source, session := hash(cmp.Or(r.Cause.Passage, r.Cause.Digest)), hash(r.Agent, r.Session)
	sessions, _ := h.Steered.get(source)
	if len(sessions) >= campaignSessions || slices.Contains(sessions, session) {
		return false
	}
	h.Steered.put(source, append(slices.Clip(sessions), session))
	return len(sessions)+1 == campaignSessions
}
