package gate

import (
	"time"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Command is what the service, and no agent, may put into a partition. At most
// one field is set; with none, the answer only shows that all before it is journaled.
type Command struct {
	Confirm  *Confirm  `json:"confirm,omitzero"`
	Delegate *Delegate `json:"delegate,omitzero"`
	Spend    *Spend    `json:"spend,omitzero"`
	Decide   *Decide   `json:"decide,omitzero"`
	Review   *Opinion  `json:"review,omitzero"`
	Revoke   *Revoke   `json:"revoke,omitzero"`
	Restore  *Restore  `json:"restore,omitzero"`
	Close    *Close    `json:"close,omitzero"`
	// Note is stored as it is: a change of tokens or policy, an anomaly, or a refused HTTP request.
	Note *record.Record `json:"note,omitzero"`
}

// The codes of a refused command. The first seven are the answers of /v1/confirm.
const (
	Pending   = "pending"
	Denied    = "denied"
	Changed   = "changed"
	Expired   = "expired"
	Used      = "used"
	Revoked   = "revoked"
	Unknown   = "unknown"
	Decided   = "decided"
	Forbidden = "forbidden"
)

// Answer is the result of a command. Error is empty on success.
type Answer struct {
	Error      string             `json:"error,omitzero"`
	Message    string             `json:"message,omitzero"`
	Approval   *record.HeldCall   `json:"approval,omitzero"`
	Revocation *record.Revocation `json:"revocation,omitzero"`
	Closure    *record.Closure    `json:"closure,omitzero"`
	Incident   string             `json:"incident,omitzero"`
	Spends     []Spend            `json:"spends,omitempty"`
	Token      string             `json:"token,omitzero"`
	Expires    time.Time          `json:"expires,omitzero"`
	// ReviewDue is set while a model may yet settle a pending call.
	ReviewDue time.Time `json:"review_due,omitzero"`
}

func refusal(code, message string) Answer { return Answer{Error: code, Message: message} }

// Command carries out one command. An error means that the partition cannot go on.
func (p *Partition) Command(command Command, arrived time.Time) (Answer, error) {
	p.advance(arrived)
	switch {
	case command.Confirm != nil:
		return p.confirm(*command.Confirm)
	case command.Delegate != nil:
		return p.delegate(*command.Delegate)
	case command.Spend != nil:
		return p.spend(*command.Spend)
	case command.Decide != nil:
		if err := p.expireApprovals(); err != nil {
			return Answer{}, err
		}
		return p.decide(*command.Decide)
	case command.Review != nil:
		if err := p.expireApprovals(); err != nil {
			return Answer{}, err
		}
		return p.review(*command.Review)
	case command.Revoke != nil:
		return p.revoke(*command.Revoke)
	case command.Restore != nil:
		return p.restore(*command.Restore)
	case command.Close != nil:
		return p.closeIncident(*command.Close)
	case command.Note != nil:
		return Answer{}, p.storeNote(*command.Note)
	}
	return Answer{}, nil
}

// storeNote stores a record of the service's own. An anomaly can be reported twice
// after a crash, so its session remembers it.
func (p *Partition) storeNote(r record.Record) error {
	r.Text = p.redactName(r.Text)
	if r.Refusal != nil {
		r.Refusal.Message = clip(p.redactName(r.Refusal.Message), 500)
	}
	if r.Type != record.Anomaly {
		return p.emit(&r, change{})
	}
	s, err := p.open(r.Agent, r.Session)
	if err != nil || s.has(r.ID) {
		return err
	}
	d := &draft{session: s, record: &r, change: change{Session: s.change()}}
	d.change.Session.note(r.ID, &seen{})
	if r.Observed = r.Observed || p.policy.Config.For(r.Agent).Profile == config.Observe; r.Severity().Pages() && !r.Observed {
		p.markIncident(&r, s)
		p.openIncident(d)
	}
	return p.emit(&r, d.change)
}

// AnomalyRecord wraps what an agent's history had to say about a record.
func AnomalyRecord(about *record.Record, findings []schema.Finding) *record.Record {
	id := "anomaly-" + shortID(about.Agent, about.Session, string(about.Type), about.ID)
	for i := range findings {
		findings[i].ID = shortID(id, findings[i].Rule, findings[i].Summary)
	}
	return &record.Record{
		Event:   schema.Event{Type: record.Anomaly, Agent: about.Agent, Session: about.Session, ID: id, User: about.User, Action: about.ID, Tool: about.Tool},
		Noticed: findings, Observed: about.Observed,
	}
}
