// Package webhook sends alerts as Standard Webhooks.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/post"
)

const secretPrefix = "whsec_"

var errGone = errors.New("the receiver has answered 410 Gone, so it gets nothing until the service restarts")

// Secret writes a key as receivers' libraries read it.
func Secret(key []byte) string { return secretPrefix + base64.StdEncoding.EncodeToString(key) }

// Keys reads secrets that are separated by white space: more than one during a rotation.
func Keys(secrets string) (keys [][]byte, err error) {
	for secret := range strings.FieldsSeq(secrets) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
		if err != nil || len(key) < 16 {
			return nil, errors.New("the secret must be whsec_ and the base64 of 24 to 64 random bytes")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// Unusual reports whether a key is outside the 24 to 64 bytes of the standard, which some receivers enforce.
func Unusual(key []byte) bool { return len(key) < 24 || len(key) > 64 }

// Sender signs with every key.
type Sender struct {
	endpoint post.Endpoint
	keys     [][]byte
	ocsf     bool
	gone     atomic.Bool
}

// New returns a sender. With ocsf, each body is a Detection Finding.
func New(endpoint post.Endpoint, keys [][]byte, ocsf bool) *Sender {
	// These blame the one message, which must not hold up the others for ever.
	endpoint.Final = []int{http.StatusBadRequest, http.StatusGone, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	endpoint.Doubts = 6
	return &Sender{endpoint: endpoint, keys: keys, ocsf: ocsf}
}

// Send works on several sessions at once. The alerts of one session stay in order.
func (s *Sender) Send(ctx context.Context, alerts []alert.Alert) error {
	var lanes [post.Parallel][]*alert.Alert
	for i, a := range alerts {
		lane := crc32.ChecksumIEEE([]byte(a.Session)) % post.Parallel
		lanes[lane] = append(lanes[lane], &alerts[i])
	}
	var group errgroup.Group
	for _, lane := range lanes {
		group.Go(func() error {
			for _, a := range lane {
				if err := s.send(ctx, a); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (s *Sender) send(ctx context.Context, a *alert.Alert) error {
	if s.gone.Load() {
		s.endpoint.Report(post.Dropped, errGone)
		return nil
	}
	message := map[string]any{"type": a.Type, "timestamp": a.Time.UTC(), "data": a}
	if s.ocsf {
		message = detectionFinding(a)
	}
	refusal, err := s.endpoint.Send(ctx, message, func(h http.Header, body []byte) { s.sign(h, a.ID, body) })
	if refusal != nil && refusal.Code == http.StatusGone {
		s.gone.Store(true)
	}
	return err
}

func (s *Sender) sign(h http.Header, id string, body []byte) {
	now := strconv.FormatInt(time.Now().Unix(), 10)
	var signatures []string
	for _, key := range s.keys {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	h.Set("Webhook-Id", id)
	h.Set("Webhook-Timestamp", now)
	h.Set("Webhook-Signature", strings.Join(signatures, " "))
}
