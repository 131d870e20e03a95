package service

import (
	"context"
	"time"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/retry"
)

// admit lets an agent's token in as that agent, and an admin's as any, for imports.
func (s *Service) admit(agent, password string) (string, bool) {
	token, known := s.tokens.Authenticate(password)
	return token.Key, known && (token.Role == tokens.Admin || token.Role == tokens.Agent && token.Name == agent)
}

func (s *Service) cutOff(ended tokens.Token) {
	if s.bus == nil {
		return
	}
	if err := s.bus.Disconnect(ended.Key); err != nil {
		s.options.Log.Error("the connections of a token that has ended could not be cut", "token", ended.Name, "error", err)
	}
}

// watchTokens notes their use on open NATS connections, and warns once a day of each that will soon expire.
func (s *Service) watchTokens(ctx context.Context) {
	for warned := map[string]time.Time{}; retry.Next(ctx, 2*time.Second); {
		if s.bus != nil {
			_ = s.bus.Activity(s.tokens.Used) // the next look makes up for it
		}
		for _, token := range s.tokens.List() {
			if token.State(time.Now()) == tokens.Ending && time.Since(warned[token.Name]) > 24*time.Hour {
				warned[token.Name] = time.Now()
				s.options.Log.Warn("a token will soon expire; renew it with 'whoasked token rotate'", "token", token.Name, "expires", token.Expires)
			}
		}
	}
}
