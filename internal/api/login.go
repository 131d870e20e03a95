package api

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/whoasked/whoasked/internal/adapters/hook"
	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
)

// startLogin takes only known kinds of agent, since the kind begins a name, and a name picks a profile.
func (s *Server) startLogin(c call) (any, error) {
	var wish signin.Wish
	if err := c.decode(smallBody, &wish, exact); err != nil {
		return nil, err
	}
	kinds := []string{"mcp"}
	for _, program := range hook.Programs {
		kinds = append(kinds, program.Name)
	}
	for kind := range wish.Enrol {
		if !slices.Contains(kinds, kind) {
			return nil, invalid("enrol: must be among " + strings.Join(kinds, ", "))
		}
	}
	return s.SignIns.StartDevice(c.Context(), wish)
}

func (s *Server) pollLogin(c call) (any, error) {
	var body struct {
		Ticket string `json:"ticket"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	who, wish, waiting, err := s.SignIns.PollDevice(c.Context(), body.Ticket)
	answer := struct {
		Waiting string                `json:"waiting,omitzero"`
		SignIn  *shownToken           `json:"sign_in,omitzero"`
		Agents  map[string]shownToken `json:"agents,omitempty"`
	}{Waiting: waiting, Agents: map[string]shownToken{}}
	if err != nil || waiting != "" {
		return answer, err
	}
	if len(wish.Enrol) > 0 && !slices.ContainsFunc(who.In(s.Policy().Config.Groups), func(g config.Group) bool { return g.Enrol }) {
		return nil, forbidden("none of your groups may enrol agents; ask an admin")
	}
	for kind, name := range wish.Enrol {
		if answer.Agents[kind], err = s.enrol(c.Context(), who.Name, kind, name); err != nil {
			return nil, err
		}
	}
	where := signin.Terminal
	if wish.Keep {
		where = signin.Kept
	}
	if answer.SignIn, err = s.beginSignIn(c.Context(), who, where); errors.Is(err, signin.ErrNoRole) && len(wish.Enrol) > 0 {
		err = nil
	}
	return answer, err
}

// enrol renews the token that a person was given before, or makes one with a name such as codex-dana-3f9a2c.
func (s *Server) enrol(ctx context.Context, person, kind, before string) (shownToken, error) {
	const overlap = time.Hour // for a proxy that is running
	local, _, _ := strings.Cut(strings.ToLower(person), "@")
	local = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, local)
	prefix, end := kind+"-"+local[:min(len(local), 32)]+"-", time.Now().UTC().Add(s.SignIns.AgentTTL()).Truncate(time.Second)
	if old, _ := s.Tokens.Find(before); old.Role == tokens.Agent && old.BelongsTo(person) && strings.HasPrefix(before, prefix) {
		return s.rotate(ctx, before, end, overlap, person)
	}
	token := tokens.Token{Name: prefix + randomID("")[:6], Role: tokens.Agent, Owner: person, Expires: end}
	secret, err := s.AddToken(ctx, token, person)
	return show(token, secret), err
}
