// Package enrol gives an adapter an agent's token of its own, and keeps it where only the user can read it.
package enrol

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"github.com/whoasked/whoasked/internal/remote"
)

// Credential is an agent's token and the way to its service.
type Credential struct {
	Agent string `json:"agent"`
	HTTP  string `json:"http"`
	Token string `json:"token"`
	// Data is the folder of a local service, whose port may change with each start.
	Data string `json:"data,omitzero"`
	// Made says that the token was made here, and so may be removed here.
	Made bool `json:"made,omitzero"`
	// Owner is the person who got the token by signing in, if one did.
	Owner string `json:"owner,omitzero"`
}

// Dir holds what is kept for one adapter.
func Dir(name string) string { return filepath.Join(remote.DefaultDir(), "agents", name) }

// File holds the credential.
func File(name string) string { return filepath.Join(Dir(name), "credential.json") }

// Saved returns the credential that was kept under this name.
func Saved(name string) (c Credential, ok bool) {
	data, err := os.ReadFile(File(name))
	return c, err == nil && json.Unmarshal(data, &c) == nil && c.Token != ""
}

// Service is where to use the token.
func (c Credential) Service() (remote.Service, error) {
	if c.Data == "" {
		return remote.Service{HTTP: c.HTTP, Token: c.Token}, nil
	}
	local, err := remote.Find(c.Data)
	return remote.Service{HTTP: local.HTTP, Token: c.Token}, err
}

// Find returns the service with the token that was kept under this name, or else with the environment's.
// If there is neither, the token is not the adapter's own but a local admin's, and is only good for Obtain.
func Find(name, dir string) (service remote.Service, own bool, err error) {
	if saved, ok := Saved(name); ok {
		if data, _ := filepath.Abs(dir); dir == "" || data == saved.Data {
			service, err = saved.Service()
			return service, true, err
		}
	}
	service, err = remote.Find(dir)
	return service, os.Getenv(remote.TokenVariable) != "", err
}

// Save keeps the credential under this name.
func (c Credential) Save(name string) error {
	data, err := json.Marshal(c)
	if err = cmp.Or(err, os.MkdirAll(Dir(name), 0o700)); err != nil {
		return err
	}
	_ = os.Chmod(File(name), 0o600) // a file that is replaced keeps its mode
	return maybe.WriteFile(File(name), append(data, '\n'), 0o600)
}

// Obtain finds the service as every command does. An agent's token is returned
// as it is. An admin's is used to make one, which is saved and used from then on.
// A token that has ended is not replaced, since someone has meant it to end.
func Obtain(ctx context.Context, name, dir string) (Credential, error) {
	return obtain(ctx, name, dir, false)
}

// Renew is Obtain at a person's own command, and so replaces a token that has ended.
func Renew(ctx context.Context, name, dir string) (Credential, error) {
	return obtain(ctx, name, dir, true)
}

// FromLogin returns the credential that a sign-in has enrolled, unless a flag or the environment names another.
func FromLogin(name, dir string) (Credential, bool) {
	c, ok := Saved(name)
	return c, ok && c.Owner != "" && dir == "" && os.Getenv(remote.TokenVariable) == ""
}

func obtain(ctx context.Context, name, dir string, renew bool) (c Credential, err error) {
	if c, ok := FromLogin(name, dir); ok {
		if _, err = (remote.Service{HTTP: c.HTTP, Token: c.Token}).WhoAmI(ctx); remote.Lasting(err) {
			err = fmt.Errorf("%w; get a new one with 'whoasked login --enrol %s'", err, name)
		}
		return c, err
	}
	service, err := remote.Find(dir)
	if err != nil {
		return c, err
	}
	who, err := service.WhoAmI(ctx)
	if err != nil {
		return c, err
	}
	c = Credential{Agent: who.Name, HTTP: service.HTTP, Token: service.Token}
	if dir != "" || os.Getenv(remote.URLVariable) == "" {
		if c.Data, err = filepath.Abs(cmp.Or(dir, remote.DefaultDir())); err != nil {
			return Credential{}, err
		}
	}
	switch who.Role {
	case "agent":
		return c, nil
	case "admin":
		return c.exchange(ctx, name, service, renew)
	}
	return Credential{}, fmt.Errorf("this needs an agent's or an admin's token, and %s has the role %s", who.Name, who.Role)
}

func (c Credential) exchange(ctx context.Context, name string, admin remote.Service, renew bool) (Credential, error) {
	if err := os.MkdirAll(Dir(name), 0o700); err != nil {
		return Credential{}, err
	}
	// Processes that start together must end up as the same agent.
	lock := flock.New(filepath.Join(Dir(name), "lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return Credential{}, err
	}
	defer lock.Close()
	if saved, ok := Saved(name); ok && saved.Data == c.Data && (c.Data != "" || saved.HTTP == c.HTTP) {
		_, err := remote.Service{HTTP: c.HTTP, Token: saved.Token}.WhoAmI(ctx)
		if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Ended != "" && !renew {
			return Credential{}, fmt.Errorf("%w; to enrol again, delete %s", err, File(name))
		}
		if !remote.Lasting(err) {
			return saved, err
		}
	}
	var made struct {
		Token string `json:"token"`
	}
	add := func(agent string) error {
		c.Agent = agent
		return admin.Do(ctx, http.MethodPost, "/v1/tokens", map[string]string{"name": agent, "role": "agent"}, &made)
	}
	err := add(name)
	if refusal, ok := errors.AsType[*remote.Error](err); ok && refusal.Code == "exists" { // someone else's
		err = add(fmt.Sprintf("%.57s-%s", name, strings.ToLower(rand.Text()[:6])))
	}
	if err != nil {
		return Credential{}, fmt.Errorf("making a token for %s: %w", name, err)
	}
	c.Token, c.Made = made.Token, true
	return c, c.Save(name)
}

// Forget deletes what was kept under this name. It returns the name of a token
// that was made here and could not be removed from the service.
func Forget(ctx context.Context, name string) (left string, err error) {
	if c, ok := Saved(name); ok && c.Made {
		admin, err := remote.Find(c.Data)
		if err != nil || c.Data == "" && admin.HTTP != c.HTTP || admin.Do(ctx, http.MethodDelete, "/v1/tokens/"+c.Agent, nil, nil) != nil {
			left = c.Agent
		}
	}
	return left, os.RemoveAll(Dir(name))
}
