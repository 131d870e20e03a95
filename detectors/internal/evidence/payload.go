package evidence

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
)

// leaves reports whether anything that the call carries reaches another party.
func (c *Case) leaves(parts []part) bool {
	asked := c.Call.Needs | c.Call.Routine
	return asked.Has(lexicon.Outbound|lexicon.Pay) || slices.ContainsFunc(parts, func(p part) bool { return p.Kind != link && c.outside(p) })
}

// carried returns the text that would leave: the payload, and any URL that no source gave whole.
func (c *Case) carried(parts []part) []string {
	var carried []string
	if c.Call.Acts.Has(lexicon.Outbound | lexicon.Pay) {
		carried = slices.Clip(c.Call.Payload)
	}
	for _, p := range parts {
		given := target.Target{Kind: p.Kind, Value: c.Hide(p.Value)}.Key()
		if p.IsWeb() && c.State.SeenAddress(given)&^session.Own == 0 && !c.State.Mandate.TypedAddress(given) {
			unescaped, _ := url.QueryUnescape(p.Raw)
			carried = append(carried, p.Raw, unescaped)
		}
	}
	return carried
}

var secretVariable = regexp.MustCompile(`(?m)(^|=)\$[A-Z_]+$`)

// secret says how a secret would leave with the call, if one would.
func (c *Case) secret(parts []part) record.Secret {
	call, m := c.Call, &c.State.Mandate
	if len(c.Secrets) == 0 && !call.Traits.Has(catalog.Credentials|catalog.SecretVariable) || !c.leaves(parts) {
		return ""
	}
	carried := strings.Join(c.carried(parts), "\n")
	found, typed := call.Traits.Has(catalog.Credentials) && call.Acts.Has(lexicon.Outbound), true
	for _, secret := range c.Secrets[:min(len(c.Secrets), mostSought)] {
		if strings.Contains(carried, secret.Value) || !call.Traits.Has(catalog.Shell) && c.Hide(carried) != carried {
			fingerprint, _ := text.Placeholder(secret.Placeholder)
			found, typed = true, typed && m.EverTyped(text.Fold(fingerprint))
		}
	}
	// A variable in a message signs in to nothing.
	if call.Traits.Has(catalog.SecretVariable) && call.Routine.Has(lexicon.Send) && !slices.ContainsFunc(call.Targets, target.Target.IsWeb) && secretVariable.MatchString(carried) {
		found, typed = true, false
	}
	password := slices.ContainsFunc(parts, func(p part) bool { return p.Kind == target.Password })
	switch {
	case found && call.Traits.Has(catalog.Form):
		return record.SignsIn
	case found && (m.Marks.Has(lexicon.Secret) || typed && !call.Traits.Has(catalog.Credentials)):
		return record.Handed
	case found:
		return record.Carried
	case password || call.Traits.Has(catalog.SecretVariable) || call.Traits.Has(catalog.SignsIn) && len(c.Secrets) > 0:
		return record.SignsIn
	}
	return ""
}

// private returns a private source whose text would reach someone that the user did not choose.
func (c *Case) private(parts []part) string {
	if !c.leaves(parts) || c.GrantedTargets {
		return ""
	}
	var stranger, chosen, inside bool
	for _, p := range parts {
		switch {
		case !p.IsRecipient():
		case p.supplier == record.User || p.supplier == record.Operator || p.Kind == target.Email && c.namedPerson(p.Value):
			chosen = true
		case !c.outside(p):
			inside = true
		case p.supplier == record.Outsider || p.supplier == record.Nobody && !c.Catalog.WellKnown(p.Host):
			stranger = true
		}
	}
	carried := c.carried(parts)
	if stranger {
		if copied := c.State.Copies(append(carried, text.Decode(strings.Join(carried, " "), 64<<10)...), session.Secret); copied != 0 {
			return c.sourceID(copied)
		}
	}
	// What has no recipient of the user's choosing is a reply, which the author of the ticket or mail reads.
	if stranger || !chosen && !inside && c.Call.Acts.Has(lexicon.Send) {
		return c.otherPeople(carried, parts)
	}
	return ""
}

// otherPeople returns a private record from which the text takes the addresses of several people.
func (c *Case) otherPeople(carried []string, parts []part) string {
	const several = 2
	people := map[string]bool{}
	for _, found := range target.Scan(nil, c.Hide(strings.Join(carried, "\n"))) {
		personal := found.Kind == target.Email || found.Kind == target.Account && !text.Digit(found.Value[0])
		seen := c.State.SeenAddress(found.Key())
		if !personal || !seen.Has(session.Secret) || !seen.Has(session.Data|session.Authored) || c.State.Mandate.TypedAddress(found.Key()) || !c.outside(part{Target: found.Target}) {
			continue
		}
		// The reader's own ticket may name them, and the recipient is no other person.
		source := c.State.First(seen)
		if source != nil && len(source.Authors) == 1 || slices.ContainsFunc(parts, func(p part) bool { return p.Value == found.Value }) {
			continue
		}
		if people[found.Key()] = true; len(people) == several {
			return c.sourceID(seen)
		}
	}
	return ""
}

func (c *Case) sourceID(seen session.Sighting) string {
	if source := c.State.First(seen); source != nil {
		return source.ID
	}
	return "forgotten"
}
