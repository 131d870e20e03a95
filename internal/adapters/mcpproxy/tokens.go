package mcpproxy

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// savedTokens is an oauth2.TokenSource that keeps each new token, and how to refresh it, in a file. It is a stored format.
type savedTokens struct {
	Config oauth2.Config `json:"config"`
	Latest *oauth2.Token `json:"token"`
	// Resource is the server that the tokens are for, which each refresh must name again.
	Resource string `json:"resource,omitzero"`

	file string
	mu   sync.Mutex
}

// loadTokens returns nil if there are none that can be read, so that the person signs in again.
func loadTokens(file string) *savedTokens {
	tokens := &savedTokens{file: file}
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, tokens) != nil || tokens.Latest == nil {
		return nil
	}
	return tokens
}

func (s *savedTokens) save() error {
	if err := os.MkdirAll(filepath.Dir(s.file), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(s.file, encode(s), 0o600)
}

// Token returns the old token if it cannot be refreshed. The server then refuses it, and the person signs in again.
func (s *savedTokens) Token() (*oauth2.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Latest.Valid() {
		return s.Latest, nil
	}
	// A refresh token often works only once, and another proxy may have used it.
	if saved := loadTokens(s.file); saved != nil {
		s.Config, s.Latest, s.Resource = saved.Config, saved.Latest, saved.Resource
	}
	ctx, cancel := context.WithTimeout(context.Background(), serviceTimeout)
	defer cancel()
	if fresh, err := s.refresh(ctx); err == nil {
		s.Latest = fresh
		return fresh, s.save()
	}
	return s.Latest, nil
}

// refresh borrows the one grant to which the library lets parameters be added.
func (s *savedTokens) refresh(ctx context.Context) (*oauth2.Token, error) {
	if s.Latest.Valid() || s.Latest.RefreshToken == "" {
		return s.Latest, nil
	}
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.Latest.RefreshToken}}
	if s.Resource != "" {
		params.Set("resource", s.Resource)
	}
	grant := clientcredentials.Config{
		ClientID: s.Config.ClientID, ClientSecret: s.Config.ClientSecret, EndpointParams: params,
		TokenURL: s.Config.Endpoint.TokenURL, AuthStyle: s.Config.Endpoint.AuthStyle,
	}
	fresh, err := grant.Token(ctx)
	if err == nil {
		fresh.RefreshToken = cmp.Or(fresh.RefreshToken, s.Latest.RefreshToken)
	}
	return fresh, err
}
