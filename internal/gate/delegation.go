package gate

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

const (
	delegationPrefix = "wad_"
	maxAncestors     = 16
)

type ancestor struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
}

// delegation is the content of a token. It is encrypted, since it holds the user's words.
type delegation struct {
	Expires   time.Time           `json:"expires"`
	Ancestors []ancestor          `json:"ancestors"`
	User      string              `json:"user,omitzero"`
	Mandate   []byte              `json:"mandate"`
	Layers    []layer             `json:"layers,omitempty"`
	Withheld  []record.Revocation `json:"withheld,omitempty"`
}

// Delegate asks for a token with which agent To can work for this session.
type Delegate struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
	To      string `json:"to"`
}

func (p *Partition) delegate(request Delegate) (Answer, error) {
	s, err := p.open(request.Agent, p.nameOf(request.Agent, request.Session))
	switch {
	case err != nil:
		return Answer{}, err
	case s.fresh || s.Lost || s.Impaired:
		return refusal(Unknown, "this session has no request on record; publish one first"), nil
	case s.Forgot != nil && !s.Forgot.Sheltered: // the child would not know what to distrust
		return refusal(Denied, "a part of this session is forgotten; delegate from a new one"), nil
	case len(s.Authority.Ancestors) >= maxAncestors:
		return refusal(Denied, "this session is already 16 delegations deep"), nil
	}
	own := s.Authority.clone()
	token := delegation{
		Expires:   p.Clock.Add(time.Duration(p.policy.Config.Sessions.Idle)),
		Ancestors: append(slices.Clone(own.Ancestors), ancestor{s.Agent, s.Name}),
		User:      s.User,
		Layers:    p.shared(s),
		Withheld:  slices.Concat(own.Withheld, p.Revocations.automatic(s.Agent, s.Name)),
	}
	if ceiling := p.policy.Config.For(s.Agent).Ceiling; ceiling != nil {
		token.Layers = append(token.Layers, newLayer(ceiling, false, p.Clock))
	}
	if !recovering(func() { token.Mandate = p.policy.Engine.Delegate(s.Detector) }) {
		return refusal(Denied, "the session's mandate could not be worked out"), nil
	}
	data, err := json.Marshal(token, lenient)
	if err != nil {
		return Answer{}, err
	}
	r, c := s.record(record.Delegation), s.change()
	r.Detail = map[string]string{"to": request.To}
	own.Delegated, c.Authority = true, own
	sealed := base64.RawURLEncoding.EncodeToString(p.policy.Keys.Seal(data, request.To))
	return Answer{Token: delegationPrefix + sealed, Expires: token.Expires}, p.emit(r, change{Session: c})
}

func (p *Partition) openDelegation(token, agent string) (parent delegation, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, delegationPrefix))
	if err != nil {
		return parent, false
	}
	data, ok := p.policy.Keys.Unseal(sealed, agent)
	return parent, ok && json.Unmarshal(data, &parent, lenient) == nil && p.Clock.Before(parent.Expires)
}

// inherit takes on a parent's limits. Showing the same parent's token again
// refills no grant that has been spent.
func (a *authority) inherit(parent delegation) {
	if slices.Equal(a.Ancestors, parent.Ancestors) && sameGrants(a.Layers, parent.Layers) {
		a.Withheld = parent.Withheld
		return
	}
	own := slices.DeleteFunc(a.Layers, func(l layer) bool { return l.Inherited })
	for i := range own {
		own[i].Mandate = false
	}
	for i := range parent.Layers {
		parent.Layers[i].Inherited = true
	}
	a.Task++
	a.Layers, a.Ancestors, a.Withheld = append(parent.Layers, own...), parent.Ancestors, parent.Withheld
}

func sameGrants(held, offered []layer) bool {
	inherited := slices.DeleteFunc(slices.Clone(held), func(l layer) bool { return !l.Inherited })
	return slices.EqualFunc(inherited, offered, func(a, b layer) bool {
		return slices.EqualFunc(a.Grants, b.Grants, func(x, y grant) bool { return x.Expires.Equal(y.Expires) && sameGrant(x.Grant, y.Grant) })
	})
}

func sameGrant(a, b schema.Grant) bool {
	return a.Tool == b.Tool && a.Effect == b.Effect && a.Uses == b.Uses && slices.Equal(a.Targets, b.Targets)
}
