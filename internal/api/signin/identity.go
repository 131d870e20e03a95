package signin

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/retry"
)

// Person is whom the provider vouches for.
type Person struct {
	Subject string   `json:"subject"`
	Name    string   `json:"name"`
	Groups  []string `json:"groups"`
	// TokenOnly says that only ID tokens tell the groups, so a refresh that brings none says nothing about them.
	TokenOnly bool `json:"token_only,omitzero"`

	refreshToken  string
	authenticated time.Time
}

type claims map[string]any

var errAnother = refusal("the provider answered about another person")

// identify checks the ID token of a new sign-in. Its code is spent, so it tries again after a brief outage.
func (p *Provider) identify(ctx context.Context, at *endpoints, client oauth2.Config, granted *oauth2.Token, nonce string) (Person, error) {
	var who Person
	var err error
	_ = retry.Do(ctx, 200*time.Millisecond, 2*time.Second, func() error {
		var id *oidc.IDToken
		switch id, err = verify(ctx, at, client, granted); {
		case err != nil:
		case id == nil:
			err = refusal("the provider gave no ID token")
		case id.Nonce != nonce:
			err = refusal("the ID token was made for another sign-in")
		default:
			who, err = p.describe(ctx, at, granted, id, Person{Subject: id.Subject})
		}
		if errors.Is(err, ErrRefused) {
			return backoff.Permanent(err)
		}
		return err
	})
	return who, err
}

// verify returns nil if there is no ID token, which a refresh need not bring.
func verify(ctx context.Context, at *endpoints, client oauth2.Config, granted *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := granted.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	id, err := at.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	if err != nil && !strings.Contains(err.Error(), "fetching keys") { // the library has no type for an outage
		return nil, refusal("%s", err)
	}
	return id, err
}

// describe reads the ID token's claims, and asks the provider for those that it lacks. Of a new sign-in, before has only the subject.
func (p *Provider) describe(ctx context.Context, at *endpoints, granted *oauth2.Token, id *oidc.IDToken, before Person) (Person, error) {
	signed := claims{}
	if id != nil && (id.Subject != before.Subject || id.Claims(&signed) != nil) {
		return Person{}, errAnother
	}
	nameClaim, groupsClaim := p.settings.NameClaim, p.groupsClaim()
	elsewhere, _ := signed["_claim_names"].(map[string]any)
	if elsewhere[groupsClaim] != nil || signed["hasgroups"] == true && groupsClaim == "groups" {
		return Person{}, refusal("you are in more groups than the provider puts in a token; an admin can use app roles, with groups_claim: roles")
	}
	who, all := before, claims{}
	incomplete, isNew := signed[nameClaim] == nil || signed[groupsClaim] == nil, before.Name == ""
	if incomplete || isNew {
		var err error
		if all, err = userInfo(ctx, at, granted, before.Subject); err != nil && incomplete {
			return Person{}, err
		}
		if isNew {
			who.TokenOnly = err == nil && all[groupsClaim] == nil
		}
	}
	if signed["email"] != nil && signed["email"] != all["email"] {
		delete(all, "email_verified") // that is about another address
	}
	maps.Copy(all, signed)
	if id != nil || !who.TokenOnly || all[groupsClaim] != nil {
		who.Groups = texts(all[groupsClaim])
	}
	authenticated, _ := signed["auth_time"].(float64)
	who.refreshToken, who.authenticated = granted.RefreshToken, time.Unix(int64(authenticated), 0)
	if id == nil && all[nameClaim] == nil {
		return who, nil
	}
	who.Name, _ = all[nameClaim].(string)
	return who, p.checkName(who, all)
}

func userInfo(ctx context.Context, at *endpoints, granted *oauth2.Token, subject string) (claims, error) {
	said := claims{}
	if at.UserInfoEndpoint() == "" {
		return said, nil
	}
	info, err := at.UserInfo(ctx, oauth2.StaticTokenSource(granted))
	switch {
	case err != nil && (strings.HasPrefix(err.Error(), "401") || strings.HasPrefix(err.Error(), "403")):
		err = refusal("the provider's UserInfo endpoint says %s", err)
	case err == nil && (info.Subject != subject || info.Claims(&said) != nil):
		return claims{}, errAnother
	}
	return said, err
}

// checkName refuses a name that the person may have chosen, since it decides what they own.
func (p *Provider) checkName(who Person, said claims) error {
	is := func(claim string, want bool) bool {
		return said[claim] == want || said[claim] == map[bool]string{true: "true", false: "false"}[want]
	}
	fromEntra := said["tid"] != nil || said["oid"] != nil
	switch {
	case !tokens.ValidOwner(who.Name):
		return refusal("the provider gave no usable claim %q; check sign_in.scopes and sign_in.name_claim", p.settings.NameClaim)
	case p.isGoogle() && said["hd"] == nil: // anyone can make a private account with a company's address
		return refusal("%s is not an account of a Google Workspace", who.Name)
	case p.settings.NameClaim != "email":
	case is("email_verified", false), p.isGoogle() && !is("email_verified", true):
		return refusal("the provider has not verified the address %s", who.Name)
	case fromEntra && !is("xms_edov", true) && !is("email_verified", true):
		return refusal("Entra ID does not vouch for the address %s; it needs the optional claim xms_edov, or name_claim: oid", who.Name)
	}
	return nil
}

// texts reads a list, which some providers give as a plain string when it has one member.
func texts(claim any) (all []string) {
	list, ok := claim.([]any)
	if !ok {
		list = []any{claim}
	}
	for _, value := range list {
		if text, ok := value.(string); ok {
			all = append(all, text)
		}
	}
	return all
}
