package gate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// Revoke puts a revocation in force in one partition. All but its home get a Copy.
type Revoke struct {
	Revocation record.Revocation `json:"revocation"`
	Copy       bool              `json:"copy,omitzero"`
	// Stored says that the session is given by its stored name, which no later pattern may redact.
	Stored bool `json:"stored,omitzero"`
}

// Restore ends a revocation in one partition.
type Restore struct {
	ID string `json:"id"`
	By string `json:"by"`
}

func (p *Partition) revoke(request Revoke) (Answer, error) {
	revoked := request.Revocation
	for _, text := range []*string{&revoked.Tool, &revoked.Target, &revoked.Reason} {
		*text = p.redactName(*text)
	}
	if !request.Stored {
		revoked.Session = p.nameOf(revoked.Agent, revoked.Session)
	}
	answer := Answer{Revocation: &revoked}
	_, active := p.Revocations.Active[revoked.ID]
	if _, ended := p.Revocations.Ended[revoked.ID]; active || ended {
		return answer, nil
	}
	c := change{Revoke: []revocation{{revoked, !request.Copy}}}
	if request.Copy {
		return answer, p.emit(nil, c)
	}
	return answer, p.emit(revocationRecord(record.Revoked, revoked, revoked.By), c)
}

func (p *Partition) restore(request Restore) (Answer, error) {
	active, found := p.Revocations.Active[request.ID]
	c := change{Restore: []string{request.ID}}
	if found && active.Home {
		return Answer{Revocation: &active.Revocation}, p.emit(revocationRecord(record.Restored, active.Revocation, request.By), c)
	}
	if _, ended := p.Revocations.Ended[request.ID]; ended {
		return Answer{}, nil
	}
	return Answer{}, p.emit(nil, c)
}

func revocationRecord(kind schema.Type, r record.Revocation, by string) *record.Record {
	return &record.Record{Event: schema.Event{Type: kind, Agent: r.Agent, Session: r.Session, Tool: r.Tool, By: by}, Revocation: &r}
}

func (p *Partition) expireRevocations() error {
	for _, id := range slices.Sorted(maps.Keys(p.Revocations.timed)) {
		if !p.Revocations.Active[id].live(p.Clock) {
			if _, err := p.restore(Restore{ID: id, By: "expiry"}); err != nil {
				return err
			}
		}
	}
	return nil
}

// revokeAutomatically puts the draft's first revocation on its own record, and returns records for any others.
func (p *Partition) revokeAutomatically(d *draft) (more []*record.Record) {
	r := d.record
	if len(r.Findings()) == 0 {
		return nil
	}
	cause := worstFinding(r)
	for i, scope := range d.revoke {
		if d.redaction != nil {
			scope.Target = d.redaction.scrubPiece(scope.Target)
		}
		inForce := func(id string) bool {
			active := p.Revocations.Active[id]
			return active.Scope == scope && active.Expires.IsZero()
		}
		if scope == (record.Scope{}) || slices.Contains(d.revoke[:i], d.revoke[i]) || slices.ContainsFunc(p.Revocations.bySession[scope.Session], inForce) {
			continue
		}
		revoked := record.Revocation{
			ID: "rv-" + shortID(cause.ID, strconv.Itoa(i)), Scope: scope,
			Reason: "finding " + cause.ID, By: automaticPrefix + cause.Rule, Created: p.Clock,
		}
		d.change.Revoke = append(d.change.Revoke, revocation{revoked, true})
		if r.Revocation != nil {
			more = append(more, revocationRecord(record.Revoked, revoked, revoked.By))
			continue
		}
		r.Revocation = &revoked
		if d.session.Authority.Delegated {
			r.Detail = map[string]string{delegatedDetail: "true"}
		}
	}
	return more
}

func worstFinding(r *record.Record) schema.Finding {
	return slices.MaxFunc(r.Findings(), func(a, b schema.Finding) int { return cmp.Compare(a.Severity.Rank(), b.Severity.Rank()) })
}

const delegatedDetail = "delegated"

// Spread returns the commands that every partition must get because of a record.
// A rule's revocation stays in its own partition unless it is wider than the
// session, or the session has delegated work to others.
func Spread(r *record.Record) (commands []Command) {
	if r.Closure != nil {
		for _, restored := range r.Closure.Restored {
			commands = append(commands, Command{Restore: &Restore{ID: restored.ID, By: r.By}})
		}
	}
	switch revoked := r.Revocation; {
	case revoked == nil:
	case r.Type == record.Restored:
		commands = append(commands, Command{Restore: &Restore{ID: revoked.ID, By: r.By}})
	case r.Type == record.Revoked || revoked.Session == "" || r.Detail[delegatedDetail] != "":
		commands = append(commands, Command{Revoke: &Revoke{Revocation: *revoked, Copy: true, Stored: true}})
	}
	return commands
}
