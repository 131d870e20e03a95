package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// maxAlarmBytes bounds what an incident remembers for its exceptions, since each new finding journals it again.
const maxAlarmBytes = 8 << 10

const maxIncidentCalls = 10

// incident adds what the gate keeps in order to draft exceptions. Its JSON is a stored format.
type incident struct {
	record.Incident
	Alarms []detectors.Alarm `json:"alarms,omitempty"`
	// Partial says that some alarms did not fit.
	Partial bool `json:"partial,omitzero"`
}

func (i *incident) remember(alarms []detectors.Alarm) {
	size := 0
	for _, known := range i.Alarms {
		size += len(known.Rule) + len(known.Target)
	}
	for _, alarm := range alarms {
		switch grown := size + len(alarm.Rule) + len(alarm.Target); {
		case slices.Contains(i.Alarms, alarm):
		case grown > maxAlarmBytes:
			i.Partial = true
		default:
			i.Alarms, size = append(slices.Clip(i.Alarms), alarm), grown
		}
	}
}

// exceptions is empty if only the gate's own rules objected, since no exception applies to them.
func (i *incident) exceptions(reason string, expires time.Time) (draft string) {
	if i.Partial {
		draft = "# The incident has more or longer targets than are listed here.\n"
	}
	if len(i.Alarms) > 0 {
		draft += detectors.DraftExceptions(i.Alarms, i.Agent, reason, expires)
	}
	return draft
}

// markIncident marks a record as part of its session's incident, open or not.
func (p *Partition) markIncident(r *record.Record, s *session) {
	r.Incident, r.Asked = p.localID("in", shortID(s.Agent, s.Name)), s.Asked
}

// suspect is the target that an incident is known by. A call that was changed elsewhere than in its targets has none.
func suspect(r *record.Record) string {
	for _, from := range []record.From{record.FromSource, record.FromNowhere} {
		if i := slices.IndexFunc(r.Targets, func(t record.Target) bool { return t.From == from }); i >= 0 {
			return r.Targets[i].Value
		}
	}
	if len(r.Targets) == 0 || worstFinding(r).Rule == ruleChanged {
		return ""
	}
	return r.Targets[0].Value
}

// note adds a paging record's rules and call. When there is no room, a call that has run takes the last place.
func (i *incident) note(r *record.Record) {
	for _, finding := range r.Findings() {
		if finding.Severity.Pages() && !slices.Contains(i.Rules, finding.Rule) {
			i.Rules = append(slices.Clip(i.Rules), finding.Rule)
		}
	}
	call := r.Action
	if r.Type == schema.Action {
		call = r.ID
	}
	if call != "" && !slices.Contains(i.Calls, call) && (len(i.Calls) < maxIncidentCalls || worstFinding(r).Rule == ruleRanAnyway) {
		i.Calls = append(slices.Clip(i.Calls[:min(len(i.Calls), maxIncidentCalls-1)]), call)
	}
}

func (p *Partition) openIncident(d *draft) {
	r := d.record
	if !r.Severity().Pages() {
		return
	}
	incident := &incident{Incident: record.Incident{ID: r.Incident, Agent: r.Agent, Session: r.Session, Opened: p.Clock, Rule: worstFinding(r).Rule, Tool: r.Tool}}
	if open := p.Incidents[r.Incident]; open != nil {
		incident = new(*open)
	} else {
		incident.Target = suspect(r)
	}
	incident.note(r)
	incident.Findings += len(r.Findings())
	incident.remember(d.alarms)
	if r.Severity().Rank() > incident.Severity.Rank() {
		incident.Severity = r.Severity()
	}
	for _, revoked := range d.change.Revoke {
		incident.Revocations = append(slices.Clip(incident.Revocations), revoked.ID)
	}
	d.change.Incident = incident
}

// Close ends an incident. A false alarm also restores what its rules revoked.
type Close struct {
	ID         string `json:"id"`
	FalseAlarm bool   `json:"false_alarm,omitzero"`
	Note       string `json:"note,omitzero"`
	By         string `json:"by"`
}

func (p *Partition) closeIncident(request Close) (Answer, error) {
	incident := p.Incidents[request.ID]
	if incident == nil {
		return refusal(Unknown, "there is no open incident with this id"), nil
	}
	closure := &record.Closure{FalseAlarm: request.FalseAlarm, Note: p.redactName(request.Note), Incident: new(incident.Incident)}
	c := change{CloseIncident: incident.ID}
	if request.FalseAlarm {
		for _, id := range incident.Revocations {
			if active, found := p.Revocations.Active[id]; found {
				closure.Restored, c.Restore = append(closure.Restored, active.Revocation), append(c.Restore, id)
			}
		}
		reason := cmp.Or(closure.Note, "false alarm in incident "+incident.ID)
		closure.Exception = incident.exceptions(reason, p.Clock.Add(record.ExceptionLife))
	}
	r := &record.Record{
		Event:    schema.Event{Type: record.IncidentClosed, Agent: incident.Agent, Session: incident.Session, By: request.By},
		Incident: incident.ID, Closure: closure,
		// A receiver that has forgotten the incident needs these to resolve it.
		Detail: map[string]string{"rule": incident.Rule, "severity": string(incident.Severity)},
	}
	return Answer{Closure: closure}, p.emit(r, c)
}
