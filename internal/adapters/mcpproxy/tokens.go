package mcpproxy

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"
	"golang.org/x/oauth2"
)

// savedTokens is an oauth2.TokenSource that keeps each new token, and how to refresh it, in a file. It is a stored format.
type savedTokens struct {
	Config oauth2.Config `json:"config"`
	Latest *oauth2.Token `json:"token"`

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
		s.Config, s.Latest = saved.Config, saved.Latest
	}
	ctx, cancel := context.WithTimeout(context.Background(), serviceTimeout)
	defer cancel()
	if fresh, err := s.Config.TokenSource(ctx, s.Latest).Token(); err == nil {
		s.Latest = fresh
		return fresh, s.save()
	}
	return s.Latest, nil
}
