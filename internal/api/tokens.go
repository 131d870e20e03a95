package api

import (
	"context"
	"strings"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

func (s *Server) whoami(c call) (any, error) {
	observed := c.token.Role == tokens.Agent && s.Policy().Config.For(c.token.Name).Profile == config.Observe
	return struct {
		tokens.Token
		NATS     string `json:"nats,omitzero"`
		Observed bool   `json:"observed,omitzero"`
	}{c.token, s.NATS, observed}, nil
}

func (s *Server) listTokens(call) (any, error) {
	return store.Page[tokens.Token]{Items: s.Tokens.List()}, nil
}

func (s *Server) addToken(c call) (any, error) {
	var body struct {
		Name   string      `json:"name"`
		Role   tokens.Role `json:"role"`
		Agents []string    `json:"agents"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	token := tokens.Token{Name: body.Name, Role: body.Role, Agents: body.Agents}
	secret, err := s.AddToken(c.Context(), token, c.token.Name)
	return struct {
		tokens.Token
		Secret string `json:"token"`
	}{token, secret}, err
}

// AddToken hands out a secret only once the audit log has the change.
func (s *Server) AddToken(ctx context.Context, token tokens.Token, by string) (string, error) {
	ctx = context.WithoutCancel(ctx)
	secret, err := s.Tokens.Add(ctx, token)
	if err != nil {
		return "", err
	}
	if err := s.noteToken(ctx, "added", token, by); err != nil {
		_, _ = s.Tokens.Remove(ctx, token.Name) // nobody has its secret, so one that stays does no harm
		return "", err
	}
	return secret, nil
}

func (s *Server) removeToken(c call) (any, error) {
	ctx := context.WithoutCancel(c.Context())
	token, err := s.Tokens.Remove(ctx, c.PathValue("name"))
	if err != nil {
		return nil, err
	}
	return token, s.noteToken(ctx, "removed", token, c.token.Name)
}

func (s *Server) noteToken(ctx context.Context, change string, token tokens.Token, by string) error {
	note := &record.Record{
		Event:  schema.Event{Type: record.TokenChange, By: by},
		Detail: map[string]string{"change": change, "name": token.Name, "role": string(token.Role)},
	}
	if len(token.Agents) > 0 {
		note.Detail["agents"] = strings.Join(token.Agents, ",")
	}
	_, err := s.Pipeline.Command(ctx, homePartition, gate.Command{Note: note})
	return err
}

func (s *Server) natsAccounts(call) (any, error) {
	return map[string]any{"agents": s.Tokens.AgentHashes()}, nil
}
