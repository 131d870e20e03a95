// Package alerts tells on-call of incidents, through Standard Webhooks,
// Alertmanager, PagerDuty or Slack.
//
// Each receiver follows the journal on its own, and its place is saved only
// after its alerts were taken. So an outage or a crash can repeat an alert, under
// the same id, but cannot lose one, and a slow receiver delays no other.
package alerts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/whoasked/whoasked/alerts/internal/alert"
	"github.com/whoasked/whoasked/alerts/internal/alertmanager"
	"github.com/whoasked/whoasked/alerts/internal/pagerduty"
	"github.com/whoasked/whoasked/alerts/internal/post"
	"github.com/whoasked/whoasked/alerts/internal/slack"
	"github.com/whoasked/whoasked/alerts/internal/webhook"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/schema"
)

// Options is what all receivers share.
type Options struct {
	Config *config.Config
	// Keys signs the webhooks that have no secret of their own. It may be nil if all have one.
	Keys *keyring.Keyring
	// PublicURL is where links lead.
	PublicURL string
	Log       *slog.Logger
	// Count hears of each attempt: delivered, failed or dropped. Only Follow uses it.
	Count func(receiver, result string)
}

// Receiver is one configured destination.
type Receiver struct {
	Name string

	options  Options
	settings config.Receiver
	secret   string
	keys     [][]byte
}

type sender interface {
	Send(context.Context, []alert.Alert) error
}

// Open reads the receivers' secrets. It contacts nobody.
func Open(options Options) ([]*Receiver, error) {
	var receivers []*Receiver
	for i, settings := range options.Config.Alerts {
		r := &Receiver{Name: options.Config.ReceiverName(i), options: options, settings: settings}
		if err := r.readSecret(); err != nil {
			return nil, fmt.Errorf("alert receiver %s: %w", r.Name, err)
		}
		if slices.ContainsFunc(r.keys, webhook.Unusual) {
			cmp.Or(options.Log, slog.Default()).Warn("a webhook's secret is not 24 to 64 bytes long, as Standard Webhooks asks, so its receiver may refuse it", "receiver", r.Name)
		}
		receivers = append(receivers, r)
	}
	return receivers, nil
}

// Signs tell this receiver from the others after the configuration has changed, strongest first.
// The last is its position, which counts only if all else about it is new.
func (r *Receiver) Signs() []string {
	s := r.settings
	sign := func(parts ...any) string { return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts))) }
	whole := sign(s.Type, s.URL, s.SecretFile, s.SecretEnv, s.Format, s.MinSeverity, s.Rules, s.Agents, s.Approvals)
	return []string{cmp.Or(s.Name, whole), whole, sign(s.Type, s.URL, s.SecretFile, s.SecretEnv), sign(r.Name)}
}

func (r *Receiver) readSecret() (err error) {
	if r.secret, err = config.Secret(r.settings.SecretFile, r.settings.SecretEnv); err != nil {
		return err
	}
	switch kind := r.settings.Type; {
	case r.secret == "" && r.settings.SecretFile != "":
		return errors.New("its secret_file is empty")
	case kind == config.Slack && r.secret != "":
		if r.settings.URL = r.secret; !config.IsWebURL(r.secret) {
			return errors.New("the secret must be Slack's webhook URL")
		}
	case kind == config.Webhook && r.secret != "":
		r.keys, err = webhook.Keys(r.secret)
	case kind == config.Webhook && r.options.Keys == nil:
		return errors.New("there is no keyring to sign with; start the service once, or set secret_file")
	case kind == config.Webhook:
		r.keys = r.options.Keys.DeriveAll(keyring.Webhooks)
	}
	return err
}

// Secret is what verifies the webhooks that have no secret of their own.
func Secret(keys *keyring.Keyring) string {
	return webhook.Secret(keys.Current().Derive(keyring.Webhooks))
}

func (r *Receiver) newSender(endpoint post.Endpoint) sender {
	endpoint.URL = r.settings.URL
	switch r.settings.Type {
	case config.Alertmanager:
		return alertmanager.New(endpoint, r.secret)
	case config.PagerDuty:
		return pagerduty.New(endpoint, r.secret)
	case config.Slack:
		return slack.New(endpoint)
	}
	return webhook.New(endpoint, r.keys, r.settings.Format == "ocsf")
}

// Test makes one attempt to deliver an alert that says it is a test.
func (r *Receiver) Test(ctx context.Context) error {
	id, now := rand.Text(), time.Now()
	return r.newSender(post.Endpoint{Once: true}).Send(ctx, []alert.Alert{{
		ID: "msg_" + id, Type: alert.Test, Key: "test-" + id, Time: now, Since: now, Severity: schema.Info,
		Summary: "A test from whoasked. Nothing is wrong.", Links: alert.Links{Findings: r.options.PublicURL + "/console/#/findings"},
	}})
}
