package gate

import "strconv"

// Share is a grant with a number of uses, in the session whose request gave it. That session
// counts the uses of all its children too, and may be in any partition.
type Share struct {
	Partition int    `json:"partition"`
	Agent     string `json:"agent"`
	Session   string `json:"session"`
	// Layer and Grant are places in that session's authority, while its Task lasts.
	Task  int `json:"task"`
	Layer int `json:"layer"`
	Grant int `json:"grant"`
}

// Spend takes one use of a shared grant for a child's call, once however often it is asked.
type Spend struct {
	Share Share `json:"share"`
	// Call is unique to the call.
	Call string `json:"call"`
}

// shared returns the session's layers as its children get them.
func (p *Partition) shared(s *session) []layer {
	layers := s.Authority.clone().Layers
	for l := range layers {
		for i := range layers[l].Grants {
			if g := &layers[l].Grants[i]; g.Uses > 0 && g.Share == nil {
				g.Share = &Share{p.number, s.Agent, s.Name, s.Authority.Task, l, i}
			}
		}
	}
	return layers
}

// shares lists the shared grants that a call needs.
func (a authority) shares(c cover) (shares []Share) {
	for l, used := range c.used {
		for _, i := range used {
			if share := a.Layers[l].Grants[i].Share; share != nil {
				shares = append(shares, *share)
			}
		}
	}
	return shares
}

func (c *call) spends(s *session) (spends []Spend) {
	for _, share := range c.Shares {
		spends = append(spends, Spend{share, shortID(s.Agent, s.Name, c.Verdict.Action, c.Checked.String())})
	}
	return spends
}

func (p *Partition) spend(request Spend) (Answer, error) {
	share := request.Share
	s, err := p.open(share.Agent, share.Session)
	if err != nil {
		return Answer{}, err
	}
	// Keyed, so no event's id can be made to equal it.
	mark := "spent " + p.policy.Keys.Digest([]byte(request.Call+" "+strconv.Itoa(share.Layer)+" "+strconv.Itoa(share.Grant)))
	layers := s.Authority.Layers
	switch {
	case s.has(mark):
		return Answer{}, nil
	case s.fresh || s.Authority.Task != share.Task || share.Layer >= len(layers) || share.Grant >= len(layers[share.Layer].Grants):
		return refusal(Expired, confirmMessages[Expired]), nil
	case !layers[share.Layer].Grants[share.Grant].live(p.Clock):
		return refusal(Used, usedUp), nil
	}
	c := s.change()
	c.Authority = s.Authority.spend(cover{used: append(make([][]int, share.Layer), []int{share.Grant})})
	c.note(mark, &seen{})
	return Answer{}, p.emit(nil, change{Session: c})
}

const usedUp = "the parent session and its children have used up the grant that covers this call"
