package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/providertest"
)

// hosted is a service whose provider is a stand-in. Every request of a person asks that provider anew.
type hosted struct {
	*testing.T
	*providertest.StandIn
	nobody st.Caller
}

const admins = "{name: admins, role: admin}"

func startHosted(t *testing.T, ways providertest.Ways, settings, groups string) hosted {
	provider, secret := providertest.StartStandIn(t, ways), filepath.Join(t.TempDir(), "secret")
	st.Must(t, os.WriteFile(secret, []byte("for-tests"), 0o600))
	service := st.Serve(t, fmt.Sprintf("sign_in: {issuer: %q, client_id: web, secret_file: %q, recheck: 1ms, %s}\ngroups: [%s]",
		provider.Issuer, secret, strings.ReplaceAll(settings, "SECRET", secret), groups))
	nobody := service.Admin
	nobody.Token = ""
	return hosted{t, provider, nobody}
}

// login returns the person, and what the command said.
func (h hosted) login() (st.Caller, string) {
	var said strings.Builder
	cmd := exec.CommandContext(h.Context(), st.Binary(h), "login", "--print", h.nobody.HTTP)
	cmd.Env, cmd.Stderr = []string{"HOME=" + h.TempDir(), "GORACE=" + os.Getenv("GORACE")}, &said
	token, _ := cmd.Output()
	h.nobody.Token = strings.TrimSpace(string(token))
	return h.nobody, said.String()
}

func (h hosted) wantLogin(want string) st.Caller {
	h.Helper()
	person, said := h.login()
	if !strings.Contains(said, want) {
		h.Fatalf("want %q, got %s", want, said)
	}
	return person
}

// page starts a browser's sign-in, and returns its ticket and what the provider sends back.
func (h hosted) page(restore string) (asked url.Values, back object) {
	var start struct {
		URL    string `json:"url"`
		Ticket string `json:"ticket"`
	}
	h.nobody.Call(post, "/v1/sign-in/start", object{"restore": restore}, &start)
	request, err := http.NewRequestWithContext(h.Context(), get, start.URL, nil)
	st.Must(h, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	st.Must(h, err)
	defer response.Body.Close()
	to, err := response.Location()
	st.Must(h, err)
	return request.URL.Query(), object{"ticket": start.Ticket, "state": to.Query().Get("state"), "code": to.Query().Get("code")}
}

func (h hosted) inBrowser() st.Caller {
	var done struct {
		SignIn struct {
			Token string `json:"token"`
		} `json:"sign_in"`
	}
	_, back := h.page("")
	h.nobody.Call(post, "/v1/sign-in/finish", back, &done)
	h.nobody.Token = done.SignIn.Token
	return h.nobody
}

func (h hosted) answers(person st.Caller, code string) {
	h.Helper()
	st.Eventually(h, fmt.Sprintf("the answer %q", code), func() bool { return person.Code(get, "/v1/whoami", nil) == code })
	for range 3 { // at least one of these is due for a recheck
		same(h.T, "the answer", person.Code(get, "/v1/whoami", nil), code)
	}
}

// refuse has a path answer so, for that many requests.
func (h hosted) refuse(path string, times, status int, code string) {
	h.Change(func(w *providertest.Ways) {
		w.Refuse = func(r providertest.Request) (int, string) {
			if r.Path != path || times == 0 {
				return 0, ""
			}
			times--
			return status, code
		}
	})
}

func TestAnyProvider(t *testing.T) {
	const always = -1
	h := startHosted(t, providertest.Ways{Claims: object{"email": "kim@example.com", "groups": []string{"admins"}}}, "", admins)
	h.refuse("/token", 1, 503, "")
	kim := h.wantLogin("Signed in as kim")
	h.RenameKey()
	h.refuse("/keys", always, 503, "")
	h.answers(kim, "unavailable")
	h.refuse("/keys", 1, 503, "")
	h.answers(h.inBrowser(), "")
	h.refuse("/token", always, 401, "invalid_client") // the client's secret has run out, which is not the person's fault
	h.answers(kim, "sign_in_refused")
	h.refuse("", 0, 0, "")
	h.answers(kim, "")
	h.Change(func(w *providertest.Ways) { w.NoIDTokenOnRefresh = true })
	h.answers(kim, "")

	h.Change(func(w *providertest.Ways) { w.Info = object{"groups": []string{"admins"}} })
	toldTwice := h.inBrowser()
	h.Change(func(w *providertest.Ways) { w.Info = nil }) // providers leave out a list that is empty
	h.answers(toldTwice, "unauthorized")

	h.refuse("/token", always, 400, "interaction_required")
	h.answers(kim, "unauthorized")
	h.refuse("/token", always, 400, "authorization_declined")
	h.wantLogin("authorization_declined: the stand-in's own words")
	h.refuse("/device", always, 400, "unauthorized_client")
	h.wantLogin("unauthorized_client: the stand-in's own words")
}

func TestEntraID(t *testing.T) {
	h := startHosted(t, providertest.Ways{
		Claims: object{"tid": "t", "email": "kim@example.com", "xms_edov": true, "roles": []string{"admins"}},
		Refuse: func(r providertest.Request) (int, string) {
			if r.Form.Has("refresh_token") && r.Device == (r.Form.Get("client_secret") != "") {
				return 401, "invalid_client"
			}
			return 0, ""
		},
	}, "scopes: [openid, email, profile, offline_access], groups_claim: roles", admins)
	h.answers(h.wantLogin("Signed in as kim"), "")
	h.answers(h.inBrowser(), "")
	h.Change(func(w *providertest.Ways) { delete(w.Claims, "xms_edov") })
	h.wantLogin("does not vouch for the address")
	h.Change(func(w *providertest.Ways) {
		w.Claims["_claim_names"], w.Claims["_claim_sources"] = object{"roles": "src1"}, object{"src1": object{"endpoint": h.Issuer}}
	})
	h.wantLogin("use app roles")
}

func TestKeycloakAndOkta(t *testing.T) {
	h := startHosted(t, providertest.Ways{
		Claims: object{"email": "kim@example.com"}, Info: object{"groups": []string{"admins"}},
		Refuse: func(r providertest.Request) (int, string) {
			withoutPKCE := r.Path == "/device" && !r.Form.Has("code_challenge") || r.Form.Has("device_code") && !r.Form.Has("code_verifier")
			notNative := r.Device && (r.Form.Get("client_id") != "native" || r.Form.Has("client_secret"))
			if withoutPKCE || notNative {
				return 400, "invalid_request"
			}
			return 0, ""
		},
	}, "device: {client_id: native}", admins)
	h.answers(h.wantLogin("Signed in as kim"), "")
	h.answers(h.inBrowser(), "")
}

func TestGoogle(t *testing.T) {
	h := startHosted(t, providertest.Ways{
		Claims: object{"email": "kim@example.com", "email_verified": true, "hd": "example.com"},
		Refuse: func(r providertest.Request) (int, string) {
			unknown := r.Form.Has("scope") && r.Form.Get("scope") != "openid email" || r.Form.Get("prompt") == "login"
			if unknown || r.Device && (r.Form.Get("client_id") != "tv" || r.Path == "/token" && !r.Form.Has("client_secret")) {
				return 400, "invalid_request"
			}
			return 0, ""
		},
	}, `groups_claim: hd, device: {client_id: tv, secret_file: "SECRET"}`, "{name: example.com, role: viewer}, {name: admins, role: admin, members: [Kim@example.com]}")
	h.answers(h.wantLogin("with the role admin"), "")
	h.answers(h.inBrowser(), "")
	asked, _ := h.page("")
	same(t, "what gets a refresh token", asked.Get("access_type")+" "+asked.Get("prompt"), "offline consent")
	asked, _ = h.page("rv-1")
	same(t, "the age of a sign-in for a restore", asked.Get("max_age"), "0")
	h.Change(func(w *providertest.Ways) { w.Claims["email"] = "lee@example.com" })
	h.wantLogin("with the role viewer")
	h.Change(func(w *providertest.Ways) { w.Claims = object{"email": "kim@example.com", "email_verified": true} })
	h.wantLogin("not an account of a Google Workspace")
}
