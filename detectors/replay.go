package detectors

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/detectors/internal/sequence"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Replay is a stored record, with what is needed to judge it again.
type Replay struct {
	Record *record.Record
	// Before is the engine that judged it.
	Before *Engine
	// Metadata says that no free text was kept.
	Metadata bool
	// These are the agent's settings, now and then.
	Strict, WasStrict, Untrusted, WasUntrusted bool
}

// Trace is what a replay remembers of one session. The zero value is ready.
type Trace struct {
	cwd     string
	matches sequence.State
	// freed are calls that were stopped, and now are not.
	freed []string
	// whole is the session as the new engine sees it, for as long as all of its text was kept.
	whole *Session
	// started: a record was seen. late: the first was not the session's first. blurred: a rule saw a value that was not kept.
	// shifted: some text now has another voice or meaning, so the stored evidence no longer holds.
	started, late, blurred, shifted bool
}

// stored is the state of judging one record again.
type stored struct {
	Replay
	trace *Trace
	// doubt says that the result depends on something that was not kept.
	doubt bool
}

// NeedsSessions reports whether Rejudge must see all of a session's events to judge what before has judged.
// Otherwise requests and actions will do.
func (e *Engine) NeedsSessions(before *Engine) bool {
	return !e.readsLike(before) || slices.ContainsFunc(e.book.Rules, func(rule *rulebook.Rule) bool {
		return rule.Sequence.Remembers() && !e.firesAsBefore(rule, before)
	})
}

// firesAsBefore reports whether a stored verdict's findings say if the rule fires.
func (e *Engine) firesAsBefore(rule *rulebook.Rule, before *Engine) bool {
	return e.digest == before.digest || !rule.Sequence.ReadsVerdict() && e.readsLike(before) && slices.ContainsFunc(before.book.Rules, func(old *rulebook.Rule) bool {
		return old.Sequence.Same(rule.Sequence) && slices.Equal(old.Agents, rule.Agents)
	})
}

// Rejudge takes a session's records in order. For an action it returns the engine's opinion, or the gap that keeps it from one.
func (e *Engine) Rejudge(t *Trace, replay Replay) (result Assessment, gap Gap) {
	r := replay.Record
	if !t.started {
		t.started, t.late = true, r.Type != schema.Request && r.Type != schema.Message
		if !t.late && (replay.Untrusted != replay.WasUntrusted || !e.readsLike(replay.Before)) {
			t.whole = &Session{}
		}
	}
	if r.Type == schema.Request && r.Cwd != "" {
		t.cwd = r.Cwd
	}
	afresh, exact := e.judgeWhole(t, replay)
	e.follow(t, replay)
	if result, gap = e.judgeStored(t, replay); exact && gap != "" {
		result, gap = afresh, ""
	}
	if gap == "" && r.Verdict != nil && result.Ruling == schema.Allow && r.Ruling() != schema.Allow {
		t.freed = append(t.freed[max(len(t.freed)-mostPlanned, 0):], r.ID)
	}
	return result, gap
}

// judgeStored applies the policy, the job, the rules and the exceptions to what was stored.
func (e *Engine) judgeStored(t *Trace, replay Replay) (Assessment, Gap) {
	rec := replay.Record
	r := review{Engine: e, session: &noSession, cwd: t.cwd, hide: unhidden, stored: &stored{Replay: replay, trace: t}}
	r.in, r.Via = Input{Event: rec.Event, Redacted: rec.Event, Arrived: rec.Received, Strict: replay.Strict}, rec.Via
	if rec.Type == schema.Action {
		if gap := r.storedAction(); gap != "" {
			return Assessment{}, gap
		}
	}
	r.replaySequences()
	t.matches.Add(r.notes.Matches, rec.Received)
	// A pseudonym no longer says whether an address was inside.
	if replay.Strict && r.Ruling == schema.Allow && slices.Contains(r.in.Call.Effects, schema.EffectSend) && slices.ContainsFunc(rec.Targets, hiddenAddress) {
		r.in.Call.External = slices.ContainsFunc(rec.Findings(), func(f schema.Finding) bool { return f.Rule == rulebook.NeedsApproval })
		r.stored.doubt = r.stored.doubt || !r.in.Call.External && (!replay.WasStrict || rec.Ruling() != schema.Allow)
	}
	r.applyProfile()
	if r.classifyHold(); r.stored.doubt {
		return r.Assessment, NotKept
	}
	return r.Assessment, ""
}

func (r *review) storedAction() Gap {
	rec, t := r.stored.Record, r.stored.trace
	if rec.Evidence == nil {
		return NoFacts
	}
	f, effects, gap := r.restate(t, r.stored.Replay)
	switch {
	case gap != "":
		return gap
	case f != nil:
		r.AskedBy = rec.Verdict.AskedBy
		r.AskedBy.Kind = r.judge(f).Asker
	case r.HasJob(rec.Agent):
		return NoFacts
	default:
		// What partition state 2 stored is what the last table reads.
		r.Evidence, r.AskedBy = new(*rec.Evidence), rec.Verdict.AskedBy
	}
	if slices.Contains(t.freed, r.Evidence.Retries) {
		r.Evidence.Retries = ""
	}
	r.Targets, r.in.Call.Effects = rec.Targets, effects
	if r.in.Strict || len(r.book.Rules)+len(r.book.Exceptions) > 0 {
		r.in.Call.External = r.external(addressed(rec.Targets))
	}
	r.decide()
	return ""
}

// noSession is never written to.
var noSession Session

func (r *review) replaySequences() {
	var event *sequence.Event
	var blurred bool
	s := r.stored
	for _, rule := range r.book.Rules {
		switch {
		case !rule.Watches(r.in.Event):
		case r.firesAsBefore(rule, s.Before):
			if i := slices.IndexFunc(s.Record.Findings(), func(f schema.Finding) bool { return f.Rule == rule.Name }); i >= 0 {
				failed := strings.HasPrefix(s.Record.Findings()[i].Summary, ruleFailed)
				r.fire(rule, sequence.Result{Fired: !failed, Doubt: failed})
			}
		default:
			if event == nil {
				event = &sequence.Event{ID: r.in.Event.ID, Type: r.in.Event.Type, At: r.in.Arrived}
				event.Redacted, blurred = r.keptView()
				s.trace.blurred = s.trace.blurred || blurred
			}
			result := rule.Sequence.Try(&s.trace.matches, event)
			r.notes.Matches = append(r.notes.Matches, result.Matches...)
			remembers := rule.Sequence.Remembers()
			failed := result.Doubt && !result.Fired && (blurred || remembers && s.trace.blurred)
			missedExcuse := result.Fired && rule.NotPrecededBy != nil && s.trace.blurred && (s.Metadata || rule.NotPrecededBy.Type == schema.Source || rule.NotPrecededBy.Type == schema.Message)
			if failed || missedExcuse || remembers && s.trace.late {
				s.doubt = s.doubt || rule.Does.Ruling != "" && !rule.Observe
			} else {
				r.fire(rule, result)
			}
		}
	}
}

// keptView is the record as expressions see it, and whether anything in it was not kept.
func (r *review) keptView() (view map[string]any, blurred bool) {
	view = r.view(r.in.Event, unhidden)
	_, blurred = sequence.Blur(view, placeholder)
	if r.stored.Metadata {
		view["args"], view["attrs"] = sequence.NotKept, sequence.NotKept
	}
	if textless(r.stored.Replay) {
		view["text"], blurred = sequence.NotKept, true
	}
	return view, blurred || r.stored.Metadata
}

func textless(replay Replay) bool {
	r := replay.Record
	return r.Text == "" && (r.Size > 0 || replay.Metadata && r.Type == schema.Request)
}

// metThen tests an exception's condition on what was kept.
func (r *review) metThen(e *rulebook.Exception, rule string) bool {
	view, blurred := r.keptView()
	holds, known := e.Condition.Test(view)
	return holds || !known && blurred && r.usedThen(e, rule)
}

// usedThen settles what cannot be matched any more by what happened. That says nothing of a new exception.
func (r *review) usedThen(e *rulebook.Exception, rule string) bool {
	old := slices.ContainsFunc(r.stored.Before.book.Exceptions, func(old *rulebook.Exception) bool {
		return old.ID == e.ID && r.in.Arrived.Before(old.Ends)
	})
	r.stored.doubt = r.stored.doubt || !old
	then := r.stored.Record
	stood := then.Row == rule && then.Ruling() != schema.Allow ||
		slices.ContainsFunc(then.Findings(), func(f schema.Finding) bool { return f.Rule == rule && f.Severity != schema.Info })
	return !stood && slices.Contains(then.Excepted, e.ID)
}

// placeholder opens what stands for a secret or for personal data.
const placeholder = "[REDACTED:"

func hidden(text string) bool { return strings.Contains(text, placeholder) }

func hiddenAddress(t record.Target) bool { return t.Kind == string(target.Email) && hidden(t.Value) }

// addressed gives stored targets their hosts back.
func addressed(stored []record.Target) (targets []target.Target) {
	for _, s := range stored {
		t := target.Target{Kind: target.Kind(s.Kind), Value: s.Value}
		if t.Kind == target.Email {
			t.Host = target.NormalHost(t.Value[strings.LastIndexByte(t.Value, '@')+1:])
		} else if t.IsWeb() {
			if readings := target.ParseURL(t.Value); len(readings) > 0 {
				t.Host = readings[0].Host
			}
		}
		targets = append(targets, t)
	}
	return targets
}
