package api

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

// shownToken is a token as the API gives it.
type shownToken struct {
	tokens.Token
	State tokens.State `json:"state"`
	// Secret is given once, when it is made.
	Secret string `json:"token,omitzero"`
}

func show(token tokens.Token, secret string) shownToken {
	return shownToken{token, token.State(time.Now()), secret}
}

func (s *Server) whoami(c call) (any, error) {
	who := struct {
		shownToken
		NATS          string `json:"nats,omitzero"`
		Observed      bool   `json:"observed,omitzero"`
		OthersApprove bool   `json:"others_approve,omitzero"`
		RestoreAt     string `json:"restore_at,omitzero"`
		EnvelopeKey   []byte `json:"envelope_key,omitzero"`
	}{shownToken: show(c.token, "")}
	if c.token.SignIn == "" {
		who.NATS = s.NATS
	}
	if c.token.Role == tokens.Agent {
		settings := s.Policy().Config.For(c.token.Name)
		asksForTrial := c.URL.Query().Get("observe") == "true"
		who.Observed = settings.Profile == config.Observe || asksForTrial && settings.MayObserve()
		who.OthersApprove, who.EnvelopeKey = settings.OthersApprove(), s.Policy().Keys.EnvelopeKey(c.token.Name)
		if settings.OwnerRestores && c.token.Owner != "" {
			who.RestoreAt = s.signInPage() + "?restore="
		}
	}
	return who, nil
}

func (s *Server) listTokens(call) (any, error) {
	var page store.Page[shownToken]
	for _, token := range s.Tokens.List() {
		page.Items = append(page.Items, show(token, ""))
	}
	return page, nil
}

// parseEnd reads a time from now, a date or a time. Empty text is the zero time.
func parseEnd(text string) (time.Time, error) {
	if life, err := config.ParseDuration(text); err == nil {
		return time.Now().UTC().Add(life).Round(time.Second), nil
	}
	end, err := config.ParseMoment(text)
	if err != nil {
		return end, invalid("expires: must be a time from now such as 90d, a date (UTC), or an RFC 3339 time")
	}
	return end.UTC(), nil
}

func (s *Server) addToken(c call) (any, error) {
	var body struct {
		Name    string      `json:"name"`
		Role    tokens.Role `json:"role"`
		Agents  []string    `json:"agents"`
		Owner   string      `json:"owner"`
		Expires string      `json:"expires"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	end, err := parseEnd(body.Expires)
	if err != nil {
		return nil, err
	}
	token := tokens.Token{Name: body.Name, Role: body.Role, Agents: body.Agents, Owner: strings.TrimSpace(body.Owner), Expires: end}
	secret, err := s.AddToken(c.Context(), token, c.token.Name)
	token, _ = s.Tokens.Find(token.Name)
	return show(token, secret), err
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

func (s *Server) rotateToken(c call) (any, error) {
	body := struct {
		Expires string `json:"expires"`
		Overlap string `json:"overlap"`
	}{Overlap: "24h"}
	if c.ContentLength != 0 {
		if err := c.decode(smallBody, &body, exact); err != nil {
			return nil, err
		}
	}
	end, err := parseEnd(body.Expires)
	if err != nil {
		return nil, err
	}
	overlap, err := config.ParseDuration(body.Overlap)
	if err != nil && body.Overlap != "0" && body.Overlap != "0s" {
		return nil, invalid("overlap: " + err.Error() + ", or 0")
	}
	return s.rotate(c.Context(), c.PathValue("name"), end, max(overlap, 0), c.token.Name)
}

func (s *Server) rotate(ctx context.Context, name string, end time.Time, overlap time.Duration, by string) (shownToken, error) {
	ctx = context.WithoutCancel(ctx)
	token, secret, err := s.Tokens.Rotate(ctx, name, end, overlap)
	if err == nil {
		err = s.noteToken(ctx, "rotated", token, by)
	}
	return show(token, secret), err
}

// offboard removes all that a person holds.
func (s *Server) offboard(c call) (any, error) {
	var body struct {
		Owner string `json:"owner"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	owner := strings.TrimSpace(body.Owner)
	theirs := func(t tokens.Token) bool { return t.BelongsTo(owner) }
	held := slices.DeleteFunc(s.Tokens.List(), func(t tokens.Token) bool { return !theirs(t) })
	if slices.ContainsFunc(held, func(t tokens.Token) bool { return t.Role == tokens.Admin }) && !s.Tokens.LeavesAnAdmin(theirs) {
		return nil, tokens.ErrLastAdmin
	}
	ctx := context.WithoutCancel(c.Context())
	for _, token := range held {
		if _, err := s.remove(ctx, token.Name, c.token.Name); err != nil {
			return nil, err
		}
	}
	if s.SignIns != nil {
		ended, err := s.SignIns.EndAll(ctx, theirs)
		for _, token := range ended {
			err = errors.Join(err, s.noteToken(ctx, "signed out", token, c.token.Name))
			if token.Role != "" {
				held = append(held, token)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(held) == 0 {
		return nil, notFound("nothing belongs to this owner; 'whoasked token list' shows the owners")
	}
	return store.Page[tokens.Token]{Items: held}, nil
}

func (s *Server) removeToken(c call) (any, error) {
	return s.remove(context.WithoutCancel(c.Context()), c.PathValue("name"), c.token.Name)
}

func (s *Server) remove(ctx context.Context, name, by string) (tokens.Token, error) {
	token, err := s.Tokens.Remove(ctx, name)
	if err != nil {
		return token, err
	}
	return token, s.noteToken(ctx, "removed", token, by)
}

func (s *Server) noteToken(ctx context.Context, change string, token tokens.Token, by string) error {
	note := &record.Record{
		Event:  schema.Event{Type: record.TokenChange, By: by},
		Detail: map[string]string{"change": change, "name": token.Name, "role": string(token.Role)},
	}
	if len(token.Agents) > 0 {
		note.Detail["agents"] = strings.Join(token.Agents, ",")
	}
	if token.SignIn != "" {
		note.Detail["sign_in"] = token.SignIn
	}
	if token.Owner != "" {
		note.Detail["owner"] = token.Owner
	}
	if !token.Expires.IsZero() {
		note.Detail["expires"] = token.Expires.Format(time.RFC3339)
	}
	_, err := s.Pipeline.Command(ctx, homePartition, gate.Command{Note: note})
	return err
}

func (s *Server) natsAccounts(call) (any, error) {
	return map[string]any{"agents": s.Tokens.AgentHashes()}, nil
}
