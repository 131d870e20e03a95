// Package signin lets people in through the company's OpenID Connect provider.
//
// No worker remembers a sign-in that is under way. Its caller carries a sealed
// ticket from step to step, so any worker can take the next one.
package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
)

// ErrRefused means that trying again would not help, as opposed to a provider that is down.
var ErrRefused = errors.New("the sign-in was refused")

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// providerTimeout bounds all that one step asks of the provider.
const providerTimeout = 10 * time.Second

// Person is whom the provider vouches for.
type Person struct {
	Subject string   `json:"subject"`
	Name    string   `json:"name"`
	Groups  []string `json:"groups"`

	refreshToken  string
	authenticated time.Time
}

// Provider is safe for concurrent use.
type Provider struct {
	settings config.SignIn
	secret   string
	keys     *keyring.Keyring
	client   *http.Client
	found    atomic.Pointer[endpoints]
}

type endpoints struct {
	*oidc.Provider
	oauth oauth2.Config
}

// NewProvider does not call it, so that the service starts while the provider is down.
func NewProvider(settings config.SignIn, keys *keyring.Keyring) (*Provider, error) {
	secret, err := config.Secret(settings.SecretFile, settings.SecretEnv)
	if err != nil {
		return nil, fmt.Errorf("sign_in: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = settings.TLS.Load(); err != nil {
		return nil, fmt.Errorf("sign_in.tls: %w", err)
	}
	return &Provider{settings: settings, secret: secret, keys: keys, client: &http.Client{Transport: transport, Timeout: providerTimeout}}, nil
}

// ask runs one step against the provider, and sorts its error.
func (p *Provider) ask(ctx context.Context, step func(context.Context, *endpoints) error) error {
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, p.client), providerTimeout)
	defer cancel()
	at, err := p.discover(ctx)
	if err == nil {
		err = step(ctx, at)
	}
	if err == nil || errors.Is(err, ErrRefused) {
		return err
	}
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return fmt.Errorf("the sign-in provider cannot be used: %w", err)
	case slices.Contains([]string{"invalid_grant", "access_denied", "expired_token"}, answer.ErrorCode):
		return refusal("the provider says %s", answer.ErrorCode)
	}
	return fmt.Errorf("the sign-in provider answered %s", strings.TrimSpace(answer.Response.Status+" "+answer.ErrorCode))
}

func (p *Provider) discover(ctx context.Context) (*endpoints, error) {
	if at := p.found.Load(); at != nil {
		return at, nil
	}
	provider, err := oidc.NewProvider(ctx, p.settings.Issuer)
	if err != nil {
		return nil, err
	}
	var takes struct {
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if err := provider.Claims(&takes); err != nil {
		return nil, err
	}
	// Left to guess, the library would send a code that was refused a second time.
	endpoint := provider.Endpoint()
	if endpoint.AuthStyle = oauth2.AuthStyleInHeader; p.secret == "" || takes.Methods != nil && !slices.Contains(takes.Methods, "client_secret_basic") {
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	at := &endpoints{provider, oauth2.Config{ClientID: p.settings.ClientID, ClientSecret: p.secret, Endpoint: endpoint, Scopes: p.settings.Scopes}}
	p.found.Store(at)
	return at, nil
}

// identify checks the ID token of a new sign-in.
func (p *Provider) identify(ctx context.Context, at *endpoints, granted *oauth2.Token, nonce string) (Person, error) {
	id, err := p.verify(ctx, at, granted)
	switch {
	case err != nil:
		return Person{}, err
	case id == nil:
		return Person{}, refusal("the provider gave no ID token")
	case id.Nonce != nonce:
		return Person{}, refusal("the ID token was made for another sign-in")
	}
	return p.describe(ctx, at, granted, id, id.Subject)
}

// verify returns nil if there is no ID token, which a refresh need not bring.
func (p *Provider) verify(ctx context.Context, at *endpoints, granted *oauth2.Token) (*oidc.IDToken, error) {
	raw, _ := granted.Extra("id_token").(string)
	if raw == "" {
		return nil, nil
	}
	id, err := at.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, refusal("%s", err)
	}
	return id, nil
}

// describe reads the ID token's claims, and asks the provider for those that it lacks.
func (p *Provider) describe(ctx context.Context, at *endpoints, granted *oauth2.Token, id *oidc.IDToken, subject string) (Person, error) {
	const another = "the provider answered about another person"
	claims := map[string]any{}
	if id != nil && (id.Subject != subject || id.Claims(&claims) != nil) {
		return Person{}, refusal(another)
	}
	authenticated, _ := claims["auth_time"].(float64)
	if (claims[p.settings.NameClaim] == nil || claims[p.settings.GroupsClaim] == nil) && at.UserInfoEndpoint() != "" {
		info, err := at.UserInfo(ctx, oauth2.StaticTokenSource(granted))
		if err != nil {
			return Person{}, err
		}
		if info.Subject != subject || info.Claims(&claims) != nil {
			return Person{}, refusal(another)
		}
	}
	name, _ := claims[p.settings.NameClaim].(string)
	switch verified := claims["email_verified"]; {
	case !tokens.ValidOwner(name):
		return Person{}, refusal("the provider gave no usable claim %q; check sign_in.scopes and sign_in.name_claim", p.settings.NameClaim)
	case p.settings.NameClaim == "email" && (verified == false || verified == "false"):
		return Person{}, refusal("the provider has not verified the address %s", name)
	}
	return Person{subject, name, texts(claims[p.settings.GroupsClaim]), granted.RefreshToken, time.Unix(int64(authenticated), 0)}, nil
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

// refresh asks what holds for a person now. The refresh token that it returns counts even with an error, since the old one may be spent.
func (p *Provider) refresh(ctx context.Context, subject, refreshToken string) (now Person, next string, err error) {
	err = p.ask(ctx, func(ctx context.Context, at *endpoints) error {
		granted, err := at.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
		if err != nil {
			return err
		}
		next = granted.RefreshToken
		id, err := p.verify(ctx, at, granted)
		if err == nil {
			now, err = p.describe(ctx, at, granted, id, subject)
		}
		return err
	})
	return now, cmp.Or(next, refreshToken), err
}
