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

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
)

// ErrRefused means that trying again would not help, as opposed to a provider that is down.
var ErrRefused = errors.New("the sign-in was refused")

// errClient is a refusal of whoasked itself. It says nothing about the person, whose sign-in works again once an admin has mended it.
var errClient = fmt.Errorf("%w: the provider does not accept this service's client, so tell an admin", ErrRefused)

func refusal(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// providerTimeout bounds all that one step asks of the provider.
const providerTimeout = 10 * time.Second

// Provider is safe for concurrent use.
type Provider struct {
	settings             config.SignIn
	secret, deviceSecret string
	keys                 *keyring.Keyring
	client               *http.Client
	found                atomic.Pointer[endpoints]
}

type endpoints struct {
	*oidc.Provider
	oauth, device oauth2.Config
}

// NewProvider does not call it, so that the service starts while the provider is down.
func NewProvider(settings config.SignIn, keys *keyring.Keyring) (*Provider, error) {
	secret, err := config.Secret(settings.SecretFile, settings.SecretEnv)
	if err != nil {
		return nil, fmt.Errorf("sign_in: %w", err)
	}
	deviceSecret, err := config.Secret(settings.Device.SecretFile, settings.Device.SecretEnv)
	if err != nil {
		return nil, fmt.Errorf("sign_in.device: %w", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = settings.TLS.Load(); err != nil {
		return nil, fmt.Errorf("sign_in.tls: %w", err)
	}
	client := &http.Client{Transport: transport, Timeout: providerTimeout}
	return &Provider{settings: settings, secret: secret, deviceSecret: deviceSecret, keys: keys, client: client}, nil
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
	if !ok {
		return fmt.Errorf("the sign-in provider cannot be used: %w", err)
	}
	said := strings.TrimSuffix(fmt.Sprintf("%s: %.300s", answer.ErrorCode, answer.ErrorDescription), ": ")
	busy := answer.Response.StatusCode >= http.StatusInternalServerError || answer.Response.StatusCode == http.StatusTooManyRequests
	switch {
	case busy, slices.Contains([]string{"", "server_error", "temporarily_unavailable"}, answer.ErrorCode):
		return fmt.Errorf("the sign-in provider answered %s", strings.TrimSpace(answer.Response.Status+" "+said))
	case slices.Contains([]string{"invalid_client", "unauthorized_client"}, answer.ErrorCode):
		return fmt.Errorf("%w: %s", errClient, said)
	}
	return refusal("the provider says %s", said)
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
	scopes := p.settings.Scopes
	if p.isGoogle() {
		scopes = slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return scope == "groups" || scope == "offline_access" })
	}
	client := func(id, secret string) oauth2.Config {
		// Left to guess, the library would send a code that was refused a second time.
		endpoint := provider.Endpoint()
		endpoint.AuthStyle = oauth2.AuthStyleInHeader
		if secret == "" || takes.Methods != nil && !slices.Contains(takes.Methods, "client_secret_basic") {
			endpoint.AuthStyle = oauth2.AuthStyleInParams
		}
		return oauth2.Config{ClientID: id, ClientSecret: secret, Endpoint: endpoint, Scopes: scopes}
	}
	at := &endpoints{Provider: provider, oauth: client(p.settings.ClientID, p.secret)}
	if at.device = at.oauth; p.settings.Device.ClientID != "" {
		at.device = client(p.settings.Device.ClientID, p.deviceSecret)
	}
	p.found.Store(at)
	return at, nil
}

// isGoogle reports whether the provider has Google's ways. It has no groups, but names a person's company in hd.
func (p *Provider) isGoogle() bool {
	return p.settings.Issuer == "https://accounts.google.com" || p.settings.GroupsClaim == "hd"
}

func (p *Provider) groupsClaim() string {
	if p.isGoogle() {
		return "hd"
	}
	return p.settings.GroupsClaim
}

// asDevice asks for a token with the device flow's client. Entra ID takes that client for a public one, and refuses its secret.
func (at *endpoints) asDevice(ask func(oauth2.Config) (*oauth2.Token, error)) (*oauth2.Token, error) {
	granted, err := ask(at.device)
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.ErrorCode == "invalid_client" && at.device.ClientSecret != "" {
		public := at.device
		public.ClientSecret, public.Endpoint.AuthStyle = "", oauth2.AuthStyleInParams
		return ask(public)
	}
	return granted, err
}

// refresh asks what holds for a person now. The refresh token that it returns counts even with an error, since the old one may be spent.
func (p *Provider) refresh(ctx context.Context, before Person, where, refreshToken string) (now Person, next string, err error) {
	err = p.ask(ctx, func(ctx context.Context, at *endpoints) (err error) {
		renew := func(client oauth2.Config) (*oauth2.Token, error) {
			return client.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
		}
		var granted *oauth2.Token
		client := at.device
		if where == Console {
			client = at.oauth
			granted, err = renew(client)
		} else {
			granted, err = at.asDevice(renew)
		}
		if err != nil {
			return err
		}
		next = granted.RefreshToken
		id, err := verify(ctx, at, client, granted)
		if err == nil {
			now, err = p.describe(ctx, at, granted, id, before)
		}
		return err
	})
	return now, cmp.Or(next, refreshToken), err
}
