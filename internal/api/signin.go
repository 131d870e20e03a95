package api

import (
	"context"
	"net/http"
	"time"

	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
)

// anyone is the role of a route that needs no token.
const anyone tokens.Role = "none"

func (s *Server) signInRoutes() []route {
	return []route{
		{"GET /v1/sign-in", anyone, http.StatusOK, s.offerSignIn},
		{"DELETE /v1/sign-in", anyone, http.StatusOK, s.signInStep(s.signOut)},
		{"POST /v1/sign-in/start", anyone, http.StatusOK, s.signInStep(s.startSignIn)},
		{"POST /v1/sign-in/finish", anyone, http.StatusOK, s.signInStep(s.finishSignIn)},
		{"POST /v1/sign-in/restore", anyone, http.StatusOK, s.signInStep(s.restoreOwn)},
		{"POST /v1/sign-in/device", anyone, http.StatusOK, s.signInStep(s.startLogin)},
		{"POST /v1/sign-in/poll", anyone, http.StatusOK, s.signInStep(s.pollLogin)},
	}
}

// signInPage is where the provider sends people back. It comes from the configuration, never from a request's headers.
func (s *Server) signInPage() string { return s.PublicURL + "/console/sign-in/" }

func (s *Server) offerSignIn(call) (any, error) {
	if s.SignIns == nil {
		return struct{}{}, nil
	}
	return map[string]string{"page": s.signInPage()}, nil
}

// signInStep keeps strangers from flooding the provider through this service.
func (s *Server) signInStep(handle func(call) (any, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		switch {
		case s.SignIns == nil:
			return nil, notFound("this service has no sign-in provider; use a token")
		case !s.signInSteps.Allow():
			return nil, &problem{http.StatusTooManyRequests, "too_many_sign_ins", "too many people are signing in; try again"}
		}
		return handle(c)
	}
}

func (s *Server) startSignIn(c call) (any, error) {
	var body struct {
		Restore string `json:"restore"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	page, ticket, err := s.SignIns.Start(c.Context(), s.signInPage(), body.Restore)
	return map[string]string{"url": page, "ticket": ticket}, err
}

func (s *Server) finishSignIn(c call) (any, error) {
	var back signin.Return
	if err := c.decode(smallBody, &back, exact); err != nil {
		return nil, err
	}
	who, restore, err := s.SignIns.Finish(c.Context(), back)
	if err != nil {
		return nil, err
	}
	if restore != "" {
		return s.offerRestore(c.Context(), who, restore)
	}
	token, err := s.beginSignIn(c.Context(), who, signin.Console)
	return map[string]any{"sign_in": token}, err
}

// beginSignIn hands out a secret only once the audit log has the sign-in.
func (s *Server) beginSignIn(ctx context.Context, who signin.Person, where string) (*shownToken, error) {
	token, secret, err := s.SignIns.Begin(ctx, who, where)
	if err != nil {
		return nil, err
	}
	return new(show(token, secret)), s.noteToken(ctx, "signed in", token, who.Name)
}

// signOut takes the secret by itself, so that it works while the provider is down.
func (s *Server) signOut(c call) (any, error) {
	ctx := context.WithoutCancel(c.Context())
	token, err := s.SignIns.End(ctx, bearer(c.Request))
	if err != nil {
		return nil, err
	}
	return struct{}{}, s.noteToken(ctx, "signed out", token, token.Name)
}

// offerRestore gives no token, so nothing is left on the machine with which its agent could do the same.
func (s *Server) offerRestore(ctx context.Context, who signin.Person, id string) (any, error) {
	if len(who.In(s.Policy().Config.Groups)) == 0 {
		return nil, signin.ErrNoRole
	}
	consent := signin.Consent{Person: who.Name, Revocation: id}
	revoked, err := s.ownRevocation(ctx, consent)
	if err != nil {
		return nil, err
	}
	ticket, err := s.SignIns.SealConsent(consent)
	return map[string]any{"revocation": revoked, "ticket": ticket}, err
}

func (s *Server) restoreOwn(c call) (any, error) {
	var body struct {
		Ticket string `json:"ticket"`
	}
	if err := c.decode(smallBody, &body, exact); err != nil {
		return nil, err
	}
	consent, err := s.SignIns.OpenConsent(body.Ticket)
	if err != nil {
		return nil, err
	}
	revoked, err := s.ownRevocation(c.Context(), consent)
	if err != nil {
		return nil, err
	}
	return revoked, s.endRevocation(c.Context(), revoked.ID, consent.Person)
}

// ownRevocation finds one that the person may end as its agent's owner.
func (s *Server) ownRevocation(ctx context.Context, consent signin.Consent) (record.Revocation, error) {
	revoked, err := s.findRevocation(ctx, consent.Revocation)
	switch agent, _ := s.Tokens.Find(revoked.Agent); {
	case err != nil:
	case !agent.BelongsTo(consent.Person) || agent.State(time.Now()) == tokens.Expired:
		err = forbidden("this is not a session of an agent that belongs to " + consent.Person)
	case !s.Policy().Config.For(revoked.Agent).OwnerRestores:
		err = forbidden("this agent's owner may not restore its sessions; ask a responder")
	case revoked.Session == "" || !gate.Automatic(revoked):
		err = forbidden("an owner can end only what a rule revoked in one session; ask a responder or an admin")
	}
	return revoked, err
}
