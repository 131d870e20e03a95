package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/schema"
)

func answeredBy(t *testing.T, handler http.HandlerFunc) Service {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Service{HTTP: server.URL, Token: "t"}
}

func TestFind(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ConnectionFile), []byte(`{"http":"http://local","token":"admin"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ dir, url, token, want string }{
		"a folder":                           {dir, "", "", "http://local admin"},
		"the environment":                    {"", "http://far", "mine\n", "http://far mine"},
		"a folder comes first":               {dir, "http://far", "mine", "http://local admin"},
		"a token alone replaces the admin's": {dir, "", "mine", "http://local mine"},
		"a URL alone":                        {"", "http://far", "", "WHOASKED_TOKEN is not"},
		"nothing":                            {"", "", "", "start 'whoasked serve'"},
	} {
		t.Setenv(URLVariable, c.url)
		t.Setenv(TokenVariable, c.token)
		service, err := Find(c.dir)
		if got := fmt.Sprintln(service.HTTP, service.Token, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOnlyARefusalOfTheRequestItselfIsLasting(t *testing.T) {
	for status, want := range map[int]bool{400: true, 409: true, 429: false, 502: false, 503: false} {
		proxy := answeredBy(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<h1>No</h1>", status) })
		if err := proxy.Do(t.Context(), http.MethodGet, "/", nil, nil); err == nil || Lasting(err) != want {
			t.Errorf("%d: got %v, lasting: %v", status, err, Lasting(err))
		}
	}
}

func TestAPageThatIsNotJSONIsNoAnswer(t *testing.T) {
	portal := answeredBy(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Sign in</h1>") })
	var verdict schema.Verdict
	if err := portal.Do(t.Context(), http.MethodPost, "/v1/check", nil, &verdict); err == nil {
		t.Error("got the verdict", verdict)
	}
}

func TestListFollowsTheCursorUpToItsLimit(t *testing.T) {
	service := answeredBy(t, func(w http.ResponseWriter, r *http.Request) {
		from, _ := strconv.Atoi(r.FormValue("cursor"))
		fmt.Fprintf(w, `{"items":[%d,%d],"next":%q}`, from, from+1, map[int]string{0: "2"}[from])
	})
	for limit, want := range map[int][]int{0: {0, 1, 2, 3}, 2: {0, 1}, 3: {0, 1, 2}, 4: {0, 1, 2, 3}} {
		items, more, err := List[int](t.Context(), service, "/v1/events", url.Values{}, limit)
		if err != nil || !slices.Equal(items, want) || more != (len(want) < 4) {
			t.Errorf("limit %d: got %v, more: %v, %v", limit, items, more, err)
		}
	}
}
