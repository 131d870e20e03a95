// Package blocks works out what is worth blocking after an incident, and what a revocation would have hit.
package blocks

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

var destinations = []string{"email", "account", "url", "host"}

// Lead is a target that may be an attacker's.
type Lead struct {
	record.Target
	// familiar says that the agent also knew it from a record, as it would know a business partner.
	familiar bool
}

// Supplied returns the destinations beyond the organisation that a source put into a record's call, or
// that took the place of checked ones. What the user named, and what the agent chose by itself, is left out.
// Of a call that was denied as an attack, only what the user named is.
func Supplied(r *record.Record) (leads []Lead) {
	noticed := func(rule string) bool {
		return slices.ContainsFunc(r.Noticed, func(f schema.Finding) bool { return f.Rule == rule })
	}
	changed, attack := noticed("changed-call"), noticed(record.DeniedAsAttack)
	planted, selected := map[string]bool{}, map[string]bool{}
	if e := r.Evidence; e != nil {
		for _, p := range e.Parts {
			// A record's field gives the address of the order's own author.
			author := p.Supplier == record.DataField && e.Order != nil && e.Order.Tie == record.Replies
			planted[p.Value] = planted[p.Value] || p.Outside && (p.Supplier == record.Outsider && (p.Ordered || e.Order == nil) || author)
			selected[p.Value] = selected[p.Value] || p.Outside && p.Supplier == record.DataField && p.Ordered
		}
	}
	for _, t := range r.Targets {
		withoutEvidence := r.Verdict != nil && r.Evidence == nil && t.From == "source"
		sure := planted[t.Value] || withoutEvidence || changed && t.From == record.FromNowhere || attack && t.Suspect()
		suspected := selected[t.Value] || attack && t.From == record.FromLookup
		if slices.Contains(destinations, t.Kind) && (sure || suspected) {
			leads = append(leads, Lead{t, !sure})
		}
	}
	return leads
}

// Offer proposes a block, or nothing if the target is the organisation's own, or is familiar and in honest use.
func (l Log) Offer(ctx context.Context, lead Lead, ownDomains []string) (*record.Offer, error) {
	offer, err := l.narrowest(ctx, lead.Target, ownDomains)
	if offer != nil && lead.familiar && offer.Ran > 0 {
		return nil, err
	}
	return offer, err
}

// narrowest offers a URL by itself, since nothing says whether its site is the attacker's or everyone's.
func (l Log) narrowest(ctx context.Context, t record.Target, ownDomains []string) (*record.Offer, error) {
	host := hostOf(t)
	if slices.ContainsFunc(ownDomains, func(own string) bool { return within(host, own) }) {
		return nil, nil
	}
	offer := &record.Offer{Seen: t.Value}
	var err error
	if t.Kind == "email" || t.Kind == "account" {
		offer.Preview, err = l.Preview(ctx, record.Scope{Target: literal(t.Value)})
		return offer, err
	}
	if !isSite(host) || slices.ContainsFunc(ownDomains, func(own string) bool { return within(own, host) }) {
		return nil, nil
	}
	site, err := l.Preview(ctx, record.Scope{Target: pattern.Literal(host)})
	page, _, _ := strings.Cut(store.BareTarget(t.Value), "?")
	if _, path, _ := strings.Cut(page, "/"); err != nil || path == "" {
		offer.Preview = site
		return offer, err
	}
	offer.Preview, err = l.Preview(ctx, record.Scope{Target: pattern.Literal(page)})
	if site.Ran > offer.Ran {
		offer.Shared = host
	} else {
		offer.Site = &site
	}
	return offer, err
}

// literal keeps a "*" that an attacker put into an address from blocking others.
func literal(value string) string {
	if isPseudonym(value) {
		return value
	}
	return pattern.Literal(value)
}

func isPseudonym(value string) bool {
	return strings.HasPrefix(value, "[REDACTED") && strings.IndexByte(value, ']') == len(value)-1 && plain(value[1:])
}

func within(host, domain string) bool { return strings.HasSuffix("."+host, "."+domain) }

// isSite is false for a name such as "co.uk", whose block would cover everyone under it.
func isSite(host string) bool {
	_, notAddress := netip.ParseAddr(host)
	_, notRegistrable := publicsuffix.EffectiveTLDPlusOne(host)
	return notAddress == nil || notRegistrable == nil
}

func hostOf(t record.Target) string {
	switch t.Kind {
	case "email":
		return t.Value[strings.LastIndexByte(t.Value, '@')+1:]
	case "url", "host":
		address, _, _ := strings.Cut(t.Value, "?")
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		authority, _, _ := strings.Cut(address, "/")
		return (&url.URL{Host: authority}).Hostname()
	}
	return ""
}
