package e2e

import (
	"net/http"
	"os"
	"syscall"
	"testing"

	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service/datadir"
	st "github.com/whoasked/whoasked/internal/servicetest"
)

// A script waits for /readyz, and then runs commands.
func TestCommandsFindAServiceThatSaysItIsReady(t *testing.T) {
	t.Parallel()
	p := st.Serve(t, "")
	p.Stop(syscall.SIGTERM)
	// The service then has the most left to do once it answers: it makes an admin, as at its first start.
	st.Must(t, os.Remove(datadir.Dir(p.Dir).AdminToken()))
	p.Launch(t)
	st.Eventually(t, "/readyz to answer 200", func() bool {
		response, err := http.Get(p.Admin.HTTP + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	_, err := remote.Find(p.Dir)
	st.Must(t, err)
}
