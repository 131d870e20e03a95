package mcpproxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/pkg/browser"
	"golang.org/x/oauth2"
)

// signInTimeout is how long the person has in the browser.
const signInTimeout = 5 * time.Minute

// OAuth signs the person in to a server that asks for it, with the SDK's flow, and keeps the tokens between starts.
type OAuth struct {
	// File holds the tokens.
	File string
	// ClientID is empty if the proxy should register itself.
	ClientID, ClientSecret string
	// Port is where the browser comes back to, on loopback. With 0 it is a free one.
	Port int
	Log  io.Writer

	tokens atomic.Pointer[savedTokens]

	signingIn sync.Mutex
	flow      *auth.AuthorizationCodeHandler
	callback  string // the flow's host and port
	resource  string // what the flow has asked for
}

// TokenSource implements auth.OAuthHandler.
func (o *OAuth) TokenSource(context.Context) (oauth2.TokenSource, error) {
	if o.tokens.Load() == nil {
		o.tokens.CompareAndSwap(nil, loadTokens(o.File))
	}
	if tokens := o.tokens.Load(); tokens != nil {
		return tokens, nil
	}
	return nil, nil //nolint:nilnil // the SDK then sends no token
}

func (o *OAuth) sign(request *http.Request) error {
	tokens := o.tokens.Load()
	if tokens == nil {
		return nil
	}
	token, err := tokens.Token()
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	}
	return err
}

// Authorize implements auth.OAuthHandler. Requests that were refused together share one sign-in.
func (o *OAuth) Authorize(ctx context.Context, request *http.Request, refusal *http.Response) error {
	defer refusal.Body.Close()
	o.signingIn.Lock()
	defer o.signingIn.Unlock()
	ctx, cancel := context.WithTimeout(ctx, signInTimeout)
	defer cancel()
	now := &http.Request{Header: http.Header{}}
	if o.sign(now) == nil && now.Header.Get("Authorization") != request.Header.Get("Authorization") {
		return nil
	}
	if o.flow == nil {
		if err := o.prepare(); err != nil {
			return err
		}
	}
	if err := o.flow.Authorize(ctx, request, refusal); err != nil {
		return fmt.Errorf("it answered %s, and signing in failed; give it a key with --header, or see --oauth-client-id: %s", refusal.Status, withoutURL(err)) //nolint:errorlint // the SDK's own error must stay the only one in the chain
	}
	return nil
}

func (o *OAuth) prepare() error {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(o.Port))
	if err != nil {
		return err
	}
	o.callback = listener.Addr().String()
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + o.callback + "/callback", AuthorizationCodeFetcher: o.askPerson, RequestRefreshToken: true,
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			tokens := &savedTokens{file: o.File, Config: *config, Latest: token, Resource: o.resource}
			o.tokens.Store(tokens)
			return tokens, tokens.save()
		},
	}
	if o.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "whoasked", RedirectURIs: []string{config.RedirectURL},
			GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
		}}
	} else if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: o.ClientID}); o.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
	}
	o.flow, err = auth.NewAuthorizationCodeHandler(config)
	return cmp.Or(err, listener.Close())
}

// askPerson opens the browser, and listens until it comes back.
func (o *OAuth) askPerson(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	page, err := url.Parse(args.URL)
	if err != nil || page.Scheme != "https" && page.Scheme != "http" {
		return nil, fmt.Errorf("the server's page for signing in is no web address: %q", args.URL)
	}
	o.resource = page.Query().Get("resource")
	listener, err := net.Listen("tcp", o.callback)
	if err != nil {
		return nil, err
	}
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != page.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "whoasked has your answer. You can close this page.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() { _ = server.Shutdown(ctx) }()

	fmt.Fprintln(o.Log, "whoasked: sign in to the MCP server at", page)
	browser.Stdout = io.Discard                        // ours belongs to the client
	go func() { _ = browser.OpenURL(page.String()) }() // the address is in the log too
	select {
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the authorization server answered %q", answer.Get("error"))
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("nobody signed in: %w", ctx.Err())
	}
}
