// Package api is the HTTP interface.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/whoasked/whoasked/internal/adapters/chat"
	"github.com/whoasked/whoasked/internal/api/exceptions"
	"github.com/whoasked/whoasked/internal/api/signin"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/gate/policy"
	"github.com/whoasked/whoasked/internal/store"
)

// StoreFollower names the journal's follower that writes to ClickHouse.
const StoreFollower = "store"

// Server answers the routes.
type Server struct {
	Pipeline Pipeline
	Store    *store.Store
	Tokens   *tokens.Registry
	Policy   func() *policy.Policy
	Metrics  func(nameAgents bool) http.Handler
	// Saved are the exceptions that the API keeps, and ApplySaved puts them in force in this process.
	Saved      *exceptions.Saved
	ApplySaved func(ctx context.Context, by string) error
	// SignIns is nil without a provider. PublicURL is where people reach the service.
	SignIns   *signin.Sessions
	PublicURL string
	// OnOTLP gets the numbers of spans or log records of each export.
	OnOTLP func(used, ignored int)
	// OnInput gets the size of each event, before it is parsed.
	OnInput func(bytes int)
	// MaxPayload is the size of the largest message that NATS takes.
	MaxPayload func() int64
	// NATS is the embedded server's URL, where tokens work. It is empty with an external server.
	NATS string
	// Started is closed once commands can find the service.
	Started <-chan struct{}
	// Stopping is closed when waiting requests should give up.
	Stopping <-chan struct{}
	Log      *slog.Logger

	refusals, signInSteps *rate.Limiter
	chats                 chat.Ledgers
}

// call is one authenticated request.
type call struct {
	*http.Request
	writer http.ResponseWriter
	token  tokens.Token
}

// route returns a value to send as JSON with its status, or nil if it has answered by itself.
type route struct {
	pattern string
	role    tokens.Role // empty for any token
	status  int
	handle  func(call) (any, error)
}

func (s *Server) routes() []route {
	const ok, created, accepted = http.StatusOK, http.StatusCreated, http.StatusAccepted
	return slices.Concat(s.connectRoutes(), s.reportRoutes(), s.rolloutRoutes(), s.signInRoutes(), []route{
		{"POST /v1/events", tokens.Agent, accepted, s.postEvents},
		{"POST /v1/envelopes", tokens.Agent, accepted, s.postEnvelope},
		{"POST /v1/check", tokens.Agent, ok, s.check},
		{"POST /v1/chats", tokens.Agent, ok, s.postChat},
		{"POST /v1/confirm", tokens.Agent, ok, s.confirm},
		{"POST /v1/delegations", tokens.Agent, ok, s.delegate},
		{"POST /v1/import", tokens.Admin, accepted, s.importEvents},
		{"GET /v1/whoami", "", ok, s.whoami},
		{"POST /v1/sync", "", ok, s.sync},

		{"GET /v1/events", tokens.Viewer, ok, s.listEvents},
		{"GET /v1/feed", tokens.Viewer, ok, s.feed},
		{"GET /v1/findings", tokens.Viewer, ok, s.listFindings},
		{"GET /v1/policies/{digest}", tokens.Viewer, ok, aboutAllAgents(s.getPolicy)},
		{"GET /v1/status", tokens.Viewer, ok, aboutAllAgents(s.status)},
		{"GET /v1/export", tokens.Viewer, ok, s.export},
		{"POST /v1/verify", tokens.Viewer, ok, aboutAllAgents(s.verify)},

		{"GET /v1/approvals", tokens.Approver, ok, s.listApprovals},
		{"GET /v1/approvals/{id}", tokens.Approver, ok, s.getApproval},
		{"POST /v1/approvals/{id}", tokens.Approver, ok, s.decide},
		{"GET /v1/revocations", tokens.Viewer, ok, s.listRevocations},
		{"POST /v1/revocations", tokens.Admin, created, s.revoke},
		{"POST /v1/revocation-drafts", tokens.Admin, ok, s.previewRevocation},
		{"GET /v1/block-offers", tokens.Viewer, ok, s.listOffers},
		{"DELETE /v1/revocations/{id}", tokens.Responder, ok, s.restore},
		{"GET /v1/incidents", tokens.Viewer, ok, s.listIncidents},
		{"POST /v1/incidents/{id}/close", tokens.Responder, ok, s.closeIncident},

		{"POST /v1/erasures", tokens.Admin, ok, s.erase},
		{"GET /v1/tokens", tokens.Admin, ok, s.listTokens},
		{"POST /v1/tokens", tokens.Admin, created, s.addToken},
		{"DELETE /v1/tokens/{name}", tokens.Admin, ok, s.removeToken},
		{"POST /v1/tokens/{name}/rotate", tokens.Admin, ok, s.rotateToken},
		{"POST /v1/offboardings", tokens.Admin, ok, s.offboard},
		{"GET /v1/nats/accounts", tokens.Admin, ok, s.natsAccounts},
	})
}

// Handler returns the routes, on a mux to which the console can be added.
func (s *Server) Handler() *http.ServeMux {
	s.refusals, s.signInSteps = rate.NewLimiter(10, 100), rate.NewLimiter(50, 500)
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, r := range s.routes() {
		mux.HandleFunc(r.pattern, s.serve(r))
		method, path, _ := strings.Cut(r.pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			s.fail(w, r, &problem{http.StatusMethodNotAllowed, "method_not_allowed", "use " + strings.Join(allowed, " or ")})
		})
	}
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, &problem{http.StatusNotFound, "not_found", "there is no such route"})
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	mux.HandleFunc("GET /readyz", s.ready)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		token, err := s.Tokens.Identify(bearer(r))
		s.Metrics(err == nil && token.Role.Includes(tokens.Viewer) && len(token.Agents) == 0).ServeHTTP(w, r)
	})
	return mux
}

// NewHTTPServer bounds how long a sender can keep a connection busy. An answer may take longer than its request.
func NewHTTPServer(routes http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler: routes, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
}

func (s *Server) serve(r route) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		token, err := s.authorise(request, r.role)
		var result any
		if err == nil {
			result, err = r.handle(call{request, w, token})
		}
		if err != nil {
			s.fail(w, request, err)
		} else if result != nil {
			send(w, r.status, result)
		}
	}
}

func bearer(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}

func (s *Server) authorise(r *http.Request, role tokens.Role) (tokens.Token, error) {
	if role == anyone {
		return tokens.Token{}, nil
	}
	token, err := s.Tokens.Identify(bearer(r))
	if errors.Is(err, tokens.ErrUnknown) && s.SignIns != nil {
		token, err = s.SignIns.Identify(r.Context(), bearer(r))
	}
	switch {
	case err != nil || role == "" || token.Role.Includes(role):
		return token, err
	case token.SignIn == signin.Kept:
		return token, forbidden("a sign-in that is kept on disk can only view, since an agent could read it; use the console, or 'whoasked login --print'")
	}
	return token, forbidden("this needs a token with the role " + string(role) + ", and this one has " + string(token.Role))
}

// aboutAllAgents guards a route whose answer cannot be cut down to some agents.
func aboutAllAgents(handle func(call) (any, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		if len(c.token.Agents) > 0 {
			return nil, &problem{http.StatusForbidden, "forbidden", "this is about all agents, and this token is limited to some"}
		}
		return handle(c)
	}
}

// ready leaves ClickHouse out, since the gate works without it.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if err := s.Pipeline.Ready(); err != nil {
		s.fail(w, r, &problem{http.StatusServiceUnavailable, "not_ready", err.Error()})
		return
	}
	select {
	case <-s.Started:
		send(w, http.StatusOK, map[string]string{"status": "ready"})
	case <-s.Stopping:
		s.fail(w, r, &problem{http.StatusServiceUnavailable, "not_ready", "the service is stopping"})
	case <-r.Context().Done():
	}
}

func (s *Server) status(c call) (any, error) { return s.Pipeline.Status(c.Context()) }
