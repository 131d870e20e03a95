package api

import (
	"cmp"
	"slices"

	"github.com/whoasked/whoasked/internal/api/blocks"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

// mostOffers bounds a page, since each offer has its own preview.
const mostOffers = 10

// previewRevocation checks a scope as revoking does, and says what it would have hit.
func (s *Server) previewRevocation(c call) (any, error) {
	var scope record.Scope
	if err := c.decode(smallBody, &scope, exact); err != nil {
		return nil, err
	}
	if err := s.settleScope(c.Context(), &scope); err != nil {
		return nil, err
	}
	s.catchUp(c)
	redactor := s.Policy().Redactor
	scope.Tool, _ = redactor.Text(scope.Tool, nil)
	scope.Target, _ = redactor.Text(scope.Target, nil)
	scope.Target = redactor.Pseudonymise(scope.Target)
	return blocks.Log{Store: s.Store}.Preview(c.Context(), scope)
}

// listOffers reads the newest findings that pass the filter, and offers to block what their sources supplied.
func (s *Server) listOffers(c call) (any, error) {
	f, err := s.reportFilter(c)
	if err != nil {
		return nil, err
	}
	if f.Incident+f.Session+f.Digest+f.Passage+f.Origin+f.Target == "" {
		return nil, invalid("give incident, session, digest, passage, origin or target")
	}
	wanted := store.Filter{Cursor: f.Cursor, Limit: min(f.Limit, mostOffers)}
	f.MinSeverity, f.NewestFirst, f.Limit, f.Cursor = cmp.Or(f.MinSeverity, schema.Medium), true, maxLimit, ""
	found, err := s.Store.Events(c.Context(), f)
	if err != nil {
		return nil, err
	}
	var supplied []blocks.Lead
	for i := range found.Items {
		supplied = append(supplied, blocks.Supplied(&found.Items[i])...)
	}
	slices.SortFunc(supplied, func(a, b blocks.Lead) int { return cmp.Compare(a.Value, b.Value) })
	supplied = slices.CompactFunc(supplied, func(a, b blocks.Lead) bool { return a.Value == b.Value })
	some, err := page(supplied, wanted, func(t blocks.Lead) listed { return listed{id: t.Value} })
	if err != nil {
		return nil, err
	}
	view, err := s.Pipeline.Query(c.Context(), gate.Query{Revocations: true})
	if err != nil {
		return nil, err
	}
	offers := store.Page[record.Offer]{Next: some.Next}
	for _, target := range some.Items {
		offer, err := blocks.Log{Store: s.Store, Agents: f.Agents}.Offer(c.Context(), target, s.Policy().Config.Organization.Domains)
		if err != nil {
			return nil, err
		}
		if offer == nil || slices.ContainsFunc(offers.Items, func(o record.Offer) bool { return o.Scope == offer.Scope }) {
			continue
		}
		if i := slices.IndexFunc(view.Revocations, offer.BlockedBy); i >= 0 {
			offer.Revocation = view.Revocations[i].ID
		}
		offers.Items = append(offers.Items, *offer)
	}
	return offers, nil
}
