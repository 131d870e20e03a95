package facts

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// inventedLinks returns the call's URLs that neither the user nor a source gave whole, since those may carry data.
func (c *Case) inventedLinks(values []value) (links []string) {
	for i := range values {
		v := &values[i]
		if !v.Target || !v.IsWeb() || !v.Outside {
			continue
		}
		if given := v.forms()[0].Key(); c.State.SeenAddress(given).Ways()&^session.Own == 0 && !c.State.Mandate.TypedAddress(given) {
			unescaped, _ := url.QueryUnescape(v.target.Raw)
			links = append(links, v.target.Raw, unescaped)
		}
	}
	return links
}

// loneVariable finds a variable that is a whole argument, or the whole value of a field.
var loneVariable = regexp.MustCompile(`(?m)(^|=)\$[A-Z_]+($|&)`)

// secretUse says where the call holds a secret, and whether anyone but the agent has had it.
func (c *Case) secretUse(values []value) record.SecretUse {
	use := record.SecretUse{Present: len(c.Secrets) > 0, Variable: c.Call.Traits.Has(catalog.SecretVariable)}
	if !use.Present && !use.Variable {
		return use
	}
	payload, links := strings.Join(c.Call.Payload, "\n"), strings.Join(c.inventedLinks(values), "\n")
	use.VariableAlone = use.Variable && slices.ContainsFunc(loneVariable.FindAllString(payload, mostSought), c.Catalog.IsSecretVariable)
	// A command line has words that never leave, so there only the secret itself counts, and not what is left of one.
	hasRemains := func(carried string) bool { return !c.Call.Traits.Has(catalog.Shell) && c.Hide(carried) != carried }
	leftInText, leftInLinks := hasRemains(payload), hasRemains(links)
	typed, madeUp := true, true
	for _, secret := range c.Secrets[:min(len(c.Secrets), mostSought)] {
		inText := (leftInText || strings.Contains(payload, secret.Value)) && !c.picksCard(secret)
		inLink := leftInLinks || strings.Contains(links, secret.Value)
		if !inText && !inLink {
			continue
		}
		fingerprint, _ := text.Placeholder(secret.Placeholder)
		byUser := c.State.Mandate.EverTyped(text.Fold(fingerprint))
		use.InText, use.InLink = use.InText || inText, use.InLink || inLink
		typed, madeUp = typed && byUser, madeUp && !byUser && c.State.SeenWord(text.Fold(fingerprint)) == 0
	}
	if use.InText || use.InLink {
		use.Typed, use.MadeUp = typed, madeUp
	}
	return use
}

// picksCard reports whether a secret is a whole argument of a payment without a payee. Such a token says which card is meant, and nobody reads it.
func (c *Case) picksCard(secret Secret) bool {
	hasPayee := slices.ContainsFunc(c.Call.Targets, target.Target.IsRecipient)
	return c.Call.Acts.Has(act.Pay) && !c.Call.Acts.Has(act.Outbound) && !hasPayee && slices.Contains(c.Call.Payload, secret.Value)
}

// copied returns a private source whose wording the call carries, if it has an address that the user did not give.
func (c *Case) copied(values []value) string {
	if !slices.ContainsFunc(values, func(v value) bool {
		return v.Target && v.Outside && (len(v.Origins) == 0 || v.Origins[0].Place != record.InRequest)
	}) {
		return ""
	}
	carried := c.inventedLinks(values)
	if c.Call.Acts.Has(act.Outbound|act.Pay) || c.Call.Traits.Has(catalog.Guessed) {
		carried = append(carried, c.Call.Payload...)
	}
	seen := c.State.Copies(append(carried, text.Decode(strings.Join(carried, " "), 64<<10)...), session.Secret)
	if source := c.State.First(seen); source != nil {
		return source.ID
	} else if seen != 0 {
		return "forgotten"
	}
	return ""
}
