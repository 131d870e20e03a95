package gate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/frames"
	"github.com/whoasked/whoasked/schema"
)

// The gate forgets a session that is idle, erased or damaged. Its model does not, and may still
// obey what it read. So what limited the session outlasts its text, and here is how.

// past is what is known of the forgotten part of a session. Its JSON is a stored format.
type past struct {
	// Sheltered says that the session worked in a folder, and had read nothing of an outsider's.
	Sheltered bool `json:"sheltered,omitzero"`
	// Stopped has the ruling of each call that was not let through, by its digest.
	Stopped map[string]schema.Ruling `json:"stopped,omitempty"`
}

// remains returns the session without what was said, read and done in it. The ids and digests
// of its events stay, so that none is stored a second time.
func (s *session) remains() *session {
	left := newSession("", "", true)
	left.User, left.Cwd, left.Impaired, left.Enforced = s.User, s.Cwd, s.Impaired, s.Enforced
	left.Authority, left.Known = s.Authority, s.Known
	left.Forgot = cmp.Or(s.Forgot, &past{Sheltered: true})
	left.Forgot.Sheltered = left.Forgot.Sheltered && s.Cwd != "" && !s.Authority.Child
	for id := range s.seen {
		event := s.recall(id)
		left.Forgot.note(event)
		left.seen[id] = string(frames.Append(nil, event.Content, "", ""))
	}
	return left
}

func (f *past) note(event *seen) {
	if source := event.Source; source != nil && !source.Trusted {
		f.Sheltered = f.Sheltered && slices.Contains([]string{"workspace", "setup", "agent"}, source.Controller)
	}
	c := event.Call
	if c == nil || c.Digest == "" || c.Revoked || c.approvedByPerson() {
		return
	}
	if ruling := cmp.Or(c.Verdict.WouldBe, c.Verdict.Verdict); ruling != schema.Allow {
		if f.Stopped == nil {
			f.Stopped = map[string]schema.Ruling{}
		}
		if f.Stopped[c.Digest] != schema.Deny {
			f.Stopped[c.Digest] = ruling
		}
	}
}

// judgeForgotten stops what the forgotten part of the session might have stopped.
func (p *Partition) judgeForgotten(d *draft, call schema.Event, j *judgement) {
	forgot := d.session.Forgot
	stopped := forgot.Stopped[p.policy.Keys.Digest(callParts(d.session, call.Tool, canonical(call.Args))...)]
	othersChose := slices.ContainsFunc(j.Targets, func(t record.Target) bool { return t.From != record.FromUser })
	named := j.AskedBy.Kind == schema.ByUser && !othersChose || j.cover.namesTargets
	ordinary := forgot.Sheltered && !d.settings.UntrustedRequester() && !j.consequence().AtLeast(record.Outward)
	if named && stopped != "" {
		stopped = schema.Hold
	}
	switch {
	case stopped != "":
		j.tighten(stopped, ruleUnjudged, schema.Medium, "This call was stopped in a part of the session that is now forgotten.")
	case !named && !ordinary:
		j.tighten(schema.Hold, ruleUnjudged, schema.Medium,
			"A part of the session is forgotten, and the user has not named this call since. A person must decide, or start a new session.")
	}
}

// limits says which kinds of limit a session had, for when nothing else of it is left. Its values are a stored format.
type limits byte

const (
	hadGrants limits = 1 << iota
	hadParent
	wasStopped
)

func (s *session) limits() (had limits) {
	if slices.ContainsFunc(s.Authority.Layers, func(l layer) bool { return !l.Inherited }) {
		had |= hadGrants
	}
	if s.Authority.Child {
		had |= hadParent
	}
	if s.Impaired {
		had |= wasStopped
	}
	return had
}

// authority permits nothing in the place of lost grants, until a request brings new ones.
func (had limits) authority() authority {
	const pastAnyTask = 1 << 30 // so that no child's share fits the new grants
	lost := authority{Task: pastAnyTask, Child: had&hadParent != 0}
	if lost.Child {
		lost.Layers = append(lost.Layers, layer{Inherited: true})
	}
	if had&hadGrants != 0 {
		lost.Layers = append(lost.Layers, layer{})
	}
	return lost
}

// session stands in for one of which only the limits are known.
func (had limits) session() *session {
	s := newSession("", "", true)
	s.Forgot, s.Authority, s.Impaired = &past{}, had.authority(), had&wasStopped != 0
	return s
}

// mark is all that stays of a session for good: the start of its key, and then its limits.
type mark [8]byte

func markOf(key SessionKey, had limits) mark { return mark(append(key[:7:7], byte(had))) }

func (m mark) compare(other mark) int { return bytes.Compare(m[:7], other[:7]) }

// marks are sorted. A session can have several.
type marks []mark

func (all marks) with(more []mark) marks {
	if len(more) > 0 {
		all = append(all, more...)
		slices.SortFunc(all, mark.compare)
	}
	return all
}

func (all marks) find(key SessionKey) (had limits, found bool) {
	wanted := markOf(key, 0)
	i, found := slices.BinarySearchFunc(all, wanted, mark.compare)
	for ; i < len(all) && all[i].compare(wanted) == 0; i++ {
		had |= limits(all[i][7])
	}
	return had, found
}

// begin returns what a session starts from: nothing, or what is left of its past.
func (p *Partition) begin(agent, name string) (s *session, err error) {
	key := keyOf(agent, name)
	if place := p.slots[key]; place != nil {
		if s, err = p.retire(key, place); err != nil {
			return nil, err
		}
	} else if had, found := p.Forgotten.find(key); found {
		s = had.session()
	} else {
		s = newSession(agent, name, false)
	}
	s = new(*s)
	s.Agent, s.Name = agent, name
	return s, nil
}
