package gate

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/schema"
)

// mostAsked is how many holds with one question a session remembers, since any of them may be the one that is approved.
const mostAsked = 4

// askOnce lets a person's approval of an earlier call settle this one, or else notes the question for later calls.
func (p *Partition) askOnce(d *draft, j *judgement, enforced bool) {
	q, s := j.Question, d.session
	if q == nil {
		return
	}
	// The marks are keyed, so no event's id can be made to equal one. To approve a call with a file is to approve it without.
	mark := func(carries string) string { return "asked " + p.policy.Keys.Digest([]byte(q.Asks), []byte(carries)) }
	earlier := []string{q.Follows}
	if q.Follows == "" {
		earlier = s.askedBy(mark(q.Carries))
	}
	for _, id := range earlier {
		switch c := s.action(id); {
		case c == nil || c.Decided == schema.Denied || c.Verdict.Repeats != "":
		case c.Verdict.Mode != schema.Gated:
			// Nobody was asked, but once enforced it would have been one question.
			if !enforced && cmp.Or(c.Verdict.WouldBe, c.Verdict.Verdict) == schema.Hold {
				j.repeats = id
				return
			}
		case q.Follows == "" && c.approvedByPerson():
			j.release(id)
			return
		}
	}
	if q.Follows != "" {
		return
	}
	for _, each := range slices.Compact([]string{mark(q.Carries), mark("")}) {
		ids := append(s.askedBy(each), j.id)
		d.change.Session.note(each, &seen{Content: string(must(json.Marshal(ids[max(len(ids)-mostAsked, 0):], lenient)))})
	}
}

// askedBy returns the held calls that have put a question.
func (s *session) askedBy(mark string) (ids []string) {
	if noted := s.recall(mark); noted != nil {
		_ = json.Unmarshal([]byte(noted.Content), &ids, lenient) // what has expired is empty, and settles nothing
	}
	return ids
}

// approvedByPerson counts the console and the coding agent's own prompt.
func (c *call) approvedByPerson() bool {
	return c.Decided == schema.Approved && !c.ByModel || c.HostApproved
}

func (j *judgement) release(approved string) {
	j.Ruling, j.Row, j.repeats, j.Alarms, j.Doubt = schema.Allow, "approved-before", approved, nil, false
	j.Reason = "A person has approved the same call in this session."
	for i := range j.Findings {
		if j.Findings[i].Severity == schema.Medium {
			j.Findings[i].Severity = schema.Info
		}
	}
}
