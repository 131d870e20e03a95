package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/gate/question"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const reasonBytes = 500

// noteForReview keeps what a later question will tell of an event, as far as the log may keep it.
func (p *Partition) noteForReview(s *session, event *schema.Event, ruling schema.Ruling) {
	switch text := p.policy.Redactor.Pseudonymise; {
	case event.Type == schema.Action:
		call := p.captured(&record.Record{Event: *event})
		s.History.AddCall(call.Tool, string(call.Args), ruling)
	case event.Type == schema.Message && event.Role == "system" && p.policy.Config.For(s.Agent).Capture == config.Full:
		s.History.AddSystem(text(event.Text))
	case event.Type == schema.Request:
		own, pasted := p.policy.Engine.OwnWords(event.Text)
		if pasted {
			own += " [The user pasted a text here. It is not shown.]"
		}
		s.History.AddRequest(text(own))
	}
}

// putQuestion prepares the review of a hold. A delegate's requests are another agent's words, so it gets none.
func (p *Partition) putQuestion(d *draft, c *call, doubt bool) {
	s, settings := d.session, p.policy.Config
	if !settings.Reviews(s.Agent) || s.Authority.Child {
		return
	}
	history := s.History
	if d.settings.Capture != config.Full {
		history.System = ""
	}
	q, err := question.Of(history, p.captured(new(*d.record)), doubt && d.settings.Profile != config.Strict)
	if err != nil {
		return // it waits for a person, as without a reviewer
	}
	d.record.Question = q
	if held := d.change.Approval; held != nil {
		if held.Question = q; settings.Review.Mode == config.Decide {
			q.Due = p.Clock.Add(time.Duration(settings.Review.Timeout))
			c.Verdict.ReviewDue = q.Due
		}
	}
}

// Opinion is the reviewer's answer to the question of an approval.
type Opinion struct {
	ID     string        `json:"id"`
	Review record.Review `json:"review"`
}

// review records the first opinion of a call. What it settles is decided here, whatever the reviewer claims.
func (p *Partition) review(opinion Opinion) (Answer, error) {
	held := p.Approvals[opinion.ID]
	if held == nil || held.Question == nil {
		return refusal(Unknown, "no such approval waits for a review"), nil
	}
	s, err := p.open(held.Agent, held.Session)
	if err != nil {
		return Answer{}, err
	}
	review, c, settings := opinion.Review, s.action(held.Action), p.policy.Config
	review.Reason, review.Error = CleanReason(p.policy, review.Reason), p.redactName(review.Error)
	review.Reserved, review.Person = held.Question.Reserved, c.personsOutcome()
	open := held.Outcome == "" && c != nil && review.Person == ""
	mayDecide := !held.Question.Due.IsZero() && settings.Review.Mode == config.Decide && settings.Reviews(s.Agent)
	review.Settled = open && mayDecide && (review.Releases() || review.Answer == schema.Attack)

	held = new(*held)
	held.Question, held.Review = nil, &review
	r := s.record(record.Reviewed)
	r.Action, r.Tool, r.ApprovalID, r.Targets = held.Action, held.Tool, held.ID, held.Targets
	r.Review, r.Result = &review, cmp.Or(string(review.Answer), record.ReviewFailed)
	p.markIncident(r, s)
	if err := p.emit(r, change{Approval: held}); err != nil || !review.Settled {
		return Answer{}, err
	}
	return p.conclude(held, Decide{ID: held.ID, Approve: review.Releases(), Attack: !review.Releases(), By: "model:" + review.Model})
}

// CleanReason redacts and shortens what a model wrote.
func CleanReason(rules *policy.Policy, reason string) (clean string) {
	recovering(func() {
		redacted, _ := rules.Redactor.Text(reason, nil)
		clean = clip(rules.Redactor.Pseudonymise(redacted), reasonBytes)
	})
	return clean
}

// personsOutcome is empty unless a person has approved or denied the call, which may be nil.
func (c *call) personsOutcome() schema.Outcome {
	switch {
	case c == nil:
	case c.approvedByPerson():
		return schema.Approved
	case c.Decided == schema.Denied && !c.ByModel:
		return schema.Denied
	}
	return ""
}

// addReview puts the model's opinion on the record of its own decision, or of a person's that follows it.
func (p *Partition) addReview(d *draft, approval string) {
	held, r := cmp.Or(d.change.Approval, p.Approvals[approval]), d.record
	decided := r.Outcome == schema.Approved || r.Outcome == schema.Denied
	switch {
	case held == nil || held.Review == nil || held.Review.Person != "" || !decided:
	case !held.Review.Settled:
		r.Review, d.change.Approval = new(*held.Review), new(*held)
		r.Review.Person, d.change.Approval.Review = r.Outcome, r.Review
	case r.Type == record.Approval:
		r.Review = held.Review
	}
}

// oldestQuestions returns the waiting calls that the reviewer has yet to answer, with no more than it needs.
func oldestQuestions(approvals map[string]*record.HeldCall, most int) (asked []record.HeldCall) {
	for _, held := range approvals {
		if held.Outcome == "" && held.Question != nil {
			asked = append(asked, record.HeldCall{ID: held.ID, Agent: held.Agent, Created: held.Created, Question: held.Question})
		}
	}
	slices.SortFunc(asked, func(a, b record.HeldCall) int { return a.Created.Compare(b.Created) })
	return asked[:min(len(asked), most)]
}
