// Package remote calls a running service's HTTP API.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The environment variables that name a service.
const (
	URLVariable   = "WHOASKED_URL"
	TokenVariable = "WHOASKED_TOKEN"
)

// ObserveVariable, if "1" or "true", makes a sender ask for a trial.
const ObserveVariable = "WHOASKED_OBSERVE"

// ObserveFromEnvironment reads ObserveVariable. Any other value asks for none.
func ObserveFromEnvironment() bool {
	value := strings.ToLower(strings.TrimSpace(os.Getenv(ObserveVariable)))
	return value == "1" || value == "true"
}

// ConnectionFile is what a ready service writes into its data folder.
const ConnectionFile = "connection.json"

// ErrNotRunning means that a data folder has no connection file.
var ErrNotRunning = errors.New("no service is running")

// Service is where a service is and who we are there. Its JSON is the connection file.
type Service struct {
	HTTP  string `json:"http"`
	NATS  string `json:"nats"`
	Token string `json:"token"`
	// Client is http.DefaultClient if nil.
	Client *http.Client `json:"-"`
}

// DefaultDir is the data folder when none is named.
func DefaultDir() string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".whoasked")
}

// Find uses the data folder if one is named, else the environment, else the
// default folder. WHOASKED_TOKEN without a URL takes the place of the folder's admin token.
func Find(dir string) (Service, error) {
	address, token := os.Getenv(URLVariable), strings.TrimSpace(os.Getenv(TokenVariable))
	if dir == "" && address != "" {
		if token == "" {
			return Service{}, errors.New(URLVariable + " is set, but " + TokenVariable + " is not")
		}
		return Service{HTTP: address, Token: token}, nil
	}
	dir = cmp.Or(dir, DefaultDir())
	data, err := os.ReadFile(filepath.Join(dir, ConnectionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Service{}, fmt.Errorf("%w in %s; start 'whoasked serve', or name one with --data or %s and %s", ErrNotRunning, dir, URLVariable, TokenVariable)
	}
	if err != nil {
		return Service{}, err
	}
	var service Service
	if json.Unmarshal(data, &service) != nil {
		return Service{}, fmt.Errorf("%s is damaged; restart 'whoasked serve'", filepath.Join(dir, ConnectionFile))
	}
	if address == "" && token != "" {
		service.Token = token
	}
	return service, nil
}

// Error is the service's own refusal.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"error"`
	Message string `json:"message"`
	// Ended says how a token that once worked has ended: "expired", "removed" or "replaced".
	Ended string `json:"ended"`
}

func (e *Error) Error() string { return e.Message + " (" + e.Code + ")" }

// Lasting reports whether the same request would be refused again.
func Lasting(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status < http.StatusInternalServerError && refusal.Status != http.StatusTooManyRequests
}

// Do sends in and decodes the answer into out. Either may be nil, or bytes ([]byte in, *[]byte out) to pass as they are.
func (s Service) Do(ctx context.Context, method, path string, in, out any) error {
	return s.exchange(ctx, method, path, in, func(body io.Reader) error {
		answer, err := io.ReadAll(body)
		if err != nil {
			return fmt.Errorf("reading the service's answer: %w", err)
		}
		if into, raw := out.(*[]byte); raw {
			*into = answer
		} else if out != nil && json.Unmarshal(answer, out) != nil {
			address, _ := url.Parse(s.HTTP) // the request has gone there
			return fmt.Errorf("%s did not answer as a whoasked service does", address.Host)
		}
		return nil
	})
}

// exchange hands the body of a successful answer to read.
func (s Service) exchange(ctx context.Context, method, path string, in any, read func(io.Reader) error) (err error) {
	body, raw := in.([]byte)
	if !raw && in != nil {
		if body, err = json.Marshal(in, jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.HTTP, "/")+path, bytes.NewReader(body))
	if err != nil || request.URL.Host == "" {
		return errors.New("the service's address must be a URL such as http://127.0.0.1:7480")
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := cmp.Or(s.Client, http.DefaultClient).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the service at %s: %w", request.URL.Host, failure.Err)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		refusal := &Error{Status: response.StatusCode, Code: "http_error", Message: "the service answered " + response.Status}
		_ = json.UnmarshalRead(response.Body, refusal) // a proxy's error page has no better words
		return refusal
	}
	return read(response.Body)
}

// Identity is who a token is.
type Identity struct {
	Name string `json:"name"`
	Role string `json:"role"`
	// NATS is set when the token also works there.
	NATS string `json:"nats"`
	// Observed is set for an agent that is on trial.
	Observed bool `json:"observed"`
	// EnvelopeKey encrypts an agent's events while they wait on its machine.
	EnvelopeKey []byte `json:"envelope_key"`
	// OthersApprove is set for an agent whose user may not approve its calls.
	OthersApprove bool `json:"others_approve"`
	// RestoreAt and a revocation's id are the page on which an agent's owner can end it, if they may.
	RestoreAt string `json:"restore_at"`
	// Expires is zero for a token without an end, and State is "ending" shortly before it.
	Expires time.Time `json:"expires"`
	State   string    `json:"state"`
}

// WhoAmI also gives the NATS URL a host that can be reached, if the server listens on all of its own.
func (s Service) WhoAmI(ctx context.Context) (Identity, error) { return s.WhoAmIAsking(ctx, false) }

// WhoAmIAsking is WhoAmI for a sender that may be asking for a trial.
func (s Service) WhoAmIAsking(ctx context.Context, forTrial bool) (who Identity, err error) {
	if err := s.Do(ctx, http.MethodGet, fmt.Sprint("/v1/whoami?observe=", forTrial), nil, &who); err != nil {
		return who, err
	}
	bus, busErr := url.Parse(who.NATS)
	web, webErr := url.Parse(s.HTTP)
	if busErr == nil && webErr == nil && net.ParseIP(bus.Hostname()).IsUnspecified() {
		bus.Host = net.JoinHostPort(web.Hostname(), bus.Port())
		who.NATS = bus.String()
	}
	return who, nil
}
