package remote

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Login is what 'whoasked login' keeps. Its JSON is a stored format.
type Login struct {
	HTTP string `json:"http"`
	// Token is empty if the person has kept no sign-in.
	Token   string    `json:"token,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

// LoginFile holds the Login.
func LoginFile() string { return filepath.Join(DefaultDir(), "login.json") }

// SavedLogin reports whether there is one.
func SavedLogin() (login Login, ok bool) {
	data, err := os.ReadFile(LoginFile())
	return login, err == nil && json.Unmarshal(data, &login) == nil && login.HTTP != ""
}

// FindAsPerson is Find, with a login before the default folder. Agents use Find, and so never a person's login.
func FindAsPerson(dir string) (Service, error) {
	login, ok := SavedLogin()
	if !ok || dir != "" || os.Getenv(URLVariable) != "" {
		return Find(dir)
	}
	token := strings.TrimSpace(os.Getenv(TokenVariable))
	if token == "" && time.Now().After(login.Expires) {
		return Service{}, fmt.Errorf("you are not signed in at %s; run 'whoasked login', or 'whoasked logout' to use a local service", login.HTTP)
	}
	return Service{HTTP: login.HTTP, Token: cmp.Or(token, login.Token)}, nil
}
