package webhook

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/whoasked/whoasked/alerts/internal/post"
)

func secretOf(b byte) string { return Secret(bytes.Repeat([]byte{b}, 32)) }

func TestTheStandardsLibraryAcceptsEachSecretAndNoOther(t *testing.T) {
	keys, err := Keys(secretOf(1) + "\r\n" + secretOf(2) + "\n")
	if err != nil {
		t.Fatal(err)
	}
	header, body := http.Header{}, []byte(`{"type":"alert.test"}`)
	New(post.Endpoint{}, keys, false).sign(header, "al-1", body)
	for secret, want := range map[string]bool{secretOf(1): true, secretOf(2): true, secretOf(3): false} {
		verifier, err := standard.NewWebhook(secret)
		if err != nil {
			t.Fatal(err)
		}
		if err := verifier.Verify(body, header); (err == nil) != want {
			t.Errorf("with %s: %v", secret, err)
		}
	}
}

func TestABadSecretIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, secret := range []string{"not-base64!", Secret([]byte("too short"))} {
		if _, err := Keys(secret); err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v", secret, err)
		}
	}
}
