package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
)

// ticketLife is how long a person has at the provider.
const ticketLife = 10 * time.Minute

type ticket[T any] struct {
	Expires time.Time `json:"expires"`
	Content T         `json:"content"`
}

// audience keeps what was sealed for one step or provider from being used for another.
func (p *Provider) audience(step string) string {
	return "sign-in " + step + " " + p.settings.Issuer + " " + p.settings.ClientID
}

func seal[T any](p *Provider, step string, life time.Duration, content T) (string, error) {
	data, err := json.Marshal(ticket[T]{time.Now().Add(life), content})
	return base64.RawURLEncoding.EncodeToString(p.keys.Seal(data, p.audience(step))), err
}

func unseal[T any](p *Provider, step, text string) (content T, err error) {
	var t ticket[T]
	sealed, _ := base64.RawURLEncoding.DecodeString(text)
	if data, ok := p.keys.Unseal(sealed, p.audience(step)); !ok || json.Unmarshal(data, &t) != nil || time.Now().After(t.Expires) {
		return content, refusal("it was not started here, or took too long; start again")
	}
	return t.Content, nil
}

// visit is a browser's sign-in, while the person is at the provider.
type visit struct {
	State, Nonce, Verifier, ReturnTo, Restore string
	Started                                   time.Time
}

// Start returns the provider's page, and the ticket that the tab keeps until it is back at returnTo.
// With the id of a revocation to restore, the person must prove who they are anew.
func (p *Provider) Start(ctx context.Context, returnTo, restore string) (page, ticket string, err error) {
	v := visit{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), returnTo, restore, time.Now()}
	options := []oauth2.AuthCodeOption{oidc.Nonce(v.Nonce), oauth2.S256ChallengeOption(v.Verifier), oauth2.SetAuthURLParam("redirect_uri", returnTo)}
	add := func(name, value string) { options = append(options, oauth2.SetAuthURLParam(name, value)) }
	switch {
	case restore != "" && p.isGoogle():
		add("max_age", "0")
		add("claims", `{"id_token":{"auth_time":{"essential":true}}}`)
	case restore != "":
		add("max_age", "0")
		add("prompt", "login")
	case p.isGoogle(): // it gives a refresh token only so
		add("access_type", "offline")
		add("prompt", "consent")
	case p.settings.Consent:
		add("prompt", "consent")
	}
	err = p.ask(ctx, func(_ context.Context, at *endpoints) (err error) {
		page = at.oauth.AuthCodeURL(v.State, options...)
		ticket, err = seal(p, "browser", ticketLife, v)
		return err
	})
	return page, ticket, err
}

// Return is what a tab brings back from the provider.
type Return struct {
	Ticket string `json:"ticket"`
	State  string `json:"state"`
	Code   string `json:"code"`
	Issuer string `json:"iss"`
}

// Finish returns who has signed in, and the id that Start was given.
func (p *Provider) Finish(ctx context.Context, back Return) (who Person, restore string, err error) {
	v, err := unseal[visit](p, "browser", back.Ticket)
	switch {
	case err != nil:
		return who, "", err
	case back.State != v.State:
		return who, "", refusal("the state is not the one that this tab sent")
	case back.Issuer != "" && back.Issuer != p.settings.Issuer:
		return who, "", refusal("the answer comes from another issuer")
	}
	err = p.ask(ctx, func(ctx context.Context, at *endpoints) error {
		granted, err := at.oauth.Exchange(ctx, back.Code, oauth2.VerifierOption(v.Verifier), oauth2.SetAuthURLParam("redirect_uri", v.ReturnTo))
		if err == nil {
			who, err = p.identify(ctx, at, at.oauth, granted, v.Nonce)
		}
		return err
	})
	// Whoever has the browser's cookies can leave prompt and max_age out of the address. Only auth_time is signed.
	const clockSkew = 5 * time.Second
	if err == nil && v.Restore != "" && who.authenticated.Before(v.Started.Add(-clockSkew)) {
		err = refusal("the provider did not ask who you are just now, or does not say so in auth_time")
	}
	return who, v.Restore, err
}

// Consent is a person's fresh proof of who they are, good for ending one revocation.
type Consent struct{ Person, Revocation string }

// SealConsent is for the moment in which the person reads what they are about to restore.
func (p *Provider) SealConsent(c Consent) (string, error) {
	return seal(p, "restore", 2*time.Minute, c)
}

// OpenConsent undoes SealConsent.
func (p *Provider) OpenConsent(ticket string) (Consent, error) {
	return unseal[Consent](p, "restore", ticket)
}

// Wish is what a terminal asks for. It is fixed before the person agrees.
type Wish struct {
	// Keep says that the sign-in will lie on a disk.
	Keep bool `json:"keep,omitzero"`
	// Enrol maps each kind of agent that needs a token to the name that it has had so far, if any.
	Enrol map[string]string `json:"enrol,omitempty"`
}

// Prompt tells a terminal where to send its person.
type Prompt struct {
	Ticket string `json:"ticket"`
	URL    string `json:"url"`
	Code   string `json:"code"`
	// Interval is the seconds between polls.
	Interval int64 `json:"interval"`
}

type device struct {
	Code, Verifier string
	Wish           Wish
}

// StartDevice begins the device flow. The service runs it, so that the client's secret stays here.
func (p *Provider) StartDevice(ctx context.Context, wish Wish) (prompt Prompt, err error) {
	err = p.ask(ctx, func(ctx context.Context, at *endpoints) error {
		if at.oauth.Endpoint.DeviceAuthURL == "" {
			return refusal("the provider has no device flow")
		}
		var options []oauth2.AuthCodeOption
		if at.device.ClientSecret != "" {
			options = append(options, oauth2.SetAuthURLParam("client_secret", at.device.ClientSecret))
		}
		// Keycloak wants PKCE here too. Google documents none.
		var verifier string
		if !p.isGoogle() {
			verifier = oauth2.GenerateVerifier()
			options = append(options, oauth2.S256ChallengeOption(verifier))
		}
		answer, err := at.device.DeviceAuth(ctx, options...)
		if err != nil {
			return err
		}
		prompt = Prompt{URL: cmp.Or(answer.VerificationURIComplete, answer.VerificationURI), Code: answer.UserCode, Interval: cmp.Or(answer.Interval, 5)}
		prompt.Ticket, err = seal(p, "device", ticketLife, device{answer.DeviceCode, verifier, wish})
		return err
	})
	return prompt, err
}

// PollDevice asks once. While the person has not answered, waiting is "authorization_pending" or "slow_down".
func (p *Provider) PollDevice(ctx context.Context, ticket string) (who Person, wish Wish, waiting string, err error) {
	d, err := unseal[device](p, "device", ticket)
	if err != nil {
		return who, wish, "", err
	}
	err = p.ask(ctx, func(ctx context.Context, at *endpoints) error {
		// DeviceAccessToken would go on polling, in a request that a proxy may cut.
		options := []oauth2.AuthCodeOption{
			oauth2.SetAuthURLParam("grant_type", "urn:ietf:params:oauth:grant-type:device_code"), oauth2.SetAuthURLParam("device_code", d.Code),
		}
		if d.Verifier != "" {
			options = append(options, oauth2.VerifierOption(d.Verifier))
		}
		granted, err := at.asDevice(func(client oauth2.Config) (*oauth2.Token, error) { return client.Exchange(ctx, "", options...) })
		if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && (answer.ErrorCode == "authorization_pending" || answer.ErrorCode == "slow_down") {
			waiting = answer.ErrorCode
			return nil
		}
		if err == nil {
			who, err = p.identify(ctx, at, at.device, granted, "")
		}
		return err
	})
	return who, d.Wish, waiting, err
}
