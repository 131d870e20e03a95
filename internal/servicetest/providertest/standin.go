package providertest

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

type object = map[string]any

// Ways are how a stand-in behaves. They imitate what the hosted providers document.
type Ways struct {
	// Claims are in ID tokens, and Info is at the UserInfo endpoint.
	Claims, Info object
	// NoIDTokenOnRefresh leaves it out.
	NoIDTokenOnRefresh bool
	// Refuse may answer a request with a status and an OAuth error. Status 0 lets it pass.
	Refuse func(r Request) (status int, code string)
}

// Request is one to a stand-in, with the client's credentials among its Form.
type Request struct {
	Path string
	Form url.Values
	// Device says that it belongs to a device flow, or refreshes what one gave.
	Device bool
}

// StandIn is a provider at which everyone agrees at once.
type StandIn struct {
	Issuer string

	mu                      sync.Mutex
	ways                    Ways
	key                     *rsa.PrivateKey
	keyID, nonce, challenge string
}

// StartStandIn runs one until the test ends.
func StartStandIn(t testing.TB, ways Ways) *StandIn {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	st.Must(t, err)
	s := &StandIn{ways: ways, key: key, keyID: "first"}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.Issuer = server.URL
	return s
}

// Change changes its ways.
func (s *StandIn) Change(change func(*Ways)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.ways)
}

// RenameKey makes clients fetch the keys again.
func (s *StandIn) RenameKey() { s.Change(func(*Ways) { s.keyID = rand.Text() }) }

func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = r.ParseForm()
	if client, secret, ok := r.BasicAuth(); ok {
		r.Form.Set("client_id", client)
		r.Form.Set("client_secret", secret)
	}
	request := Request{r.URL.Path, r.Form, r.URL.Path == "/device" || r.Form.Has("device_code") || r.Form.Get("refresh_token") == "device"}
	status, code := 0, ""
	if s.ways.Refuse != nil {
		status, code = s.ways.Refuse(request)
	}
	verifier := r.Form.Get("code_verifier")
	if verifier != "" && oauth2.S256ChallengeFromVerifier(verifier) != s.challenge {
		status, code = http.StatusBadRequest, "invalid_grant"
	}
	w.Header().Set("Content-Type", "application/json")
	switch {
	case status != 0:
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(object{"error": code, "error_description": "the stand-in's own words"})
	case request.Path == "/authorize":
		s.nonce, s.challenge = r.Form.Get("nonce"), r.Form.Get("code_challenge")
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?code=c&state="+r.Form.Get("state"), http.StatusFound)
	default:
		_ = json.NewEncoder(w).Encode(s.answer(request))
	}
}

func (s *StandIn) answer(r Request) object {
	switch r.Path {
	case "/keys":
		return object{"keys": []object{{"kty": "RSA", "kid": s.keyID, "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(s.key.N.Bytes())}}}
	case "/device":
		s.nonce, s.challenge = "", r.Form.Get("code_challenge")
		return object{"device_code": "d", "user_code": "ABCD", "verification_uri": s.Issuer + "/verify", "interval": 1, "expires_in": 600}
	case "/userinfo":
		info := object{"sub": "someone"}
		maps.Copy(info, s.ways.Info)
		return info
	case "/token":
		granted := object{"access_token": "a", "token_type": "Bearer",
			"refresh_token": map[bool]string{true: "device", false: "browser"}[r.Device]}
		if !r.Form.Has("refresh_token") || !s.ways.NoIDTokenOnRefresh {
			granted["id_token"] = s.idToken(cmp.Or(r.Form.Get("client_id"), "nobody"))
		}
		return granted
	}
	return object{
		"issuer": s.Issuer, "authorization_endpoint": s.Issuer + "/authorize", "token_endpoint": s.Issuer + "/token", "jwks_uri": s.Issuer +
			"/keys",
		"device_authorization_endpoint": s.Issuer + "/device", "userinfo_endpoint": s.Issuer + "/userinfo",
	}
}

func (s *StandIn) idToken(client string) string {
	claims := object{"iss": s.Issuer, "aud": client, "sub": "someone", "nonce": s.nonce, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, s.ways.Claims)
	part := func(value object) string {
		data, _ := json.Marshal(value)
		return base64.RawURLEncoding.EncodeToString(data)
	}
	signed := part(object{"alg": "RS256", "kid": s.keyID}) + "." + part(claims)
	digest := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, s.key, crypto.SHA256, digest[:])
	return signed + "." + base64.RawURLEncoding.EncodeToString(signature)
}
