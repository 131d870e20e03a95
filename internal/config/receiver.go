package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"sync"

	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// The types of receiver.
const (
	Webhook      = "webhook"
	Alertmanager = "alertmanager"
	PagerDuty    = "pagerduty"
	Slack        = "slack"
)

// Receiver is one destination for alerts.
type Receiver struct {
	Type string `yaml:"type"`
	// Name is what metrics and logs call the receiver. See ReceiverName for its default.
	Name string `yaml:"name"`
	URL  string `yaml:"url"`
	// The secret is a webhook's signing key, PagerDuty's routing key, Slack's URL or Alertmanager's bearer token.
	SecretFile string `yaml:"secret_file"`
	SecretEnv  string `yaml:"secret_env"`
	// Format is empty, or "ocsf" on a webhook.
	Format string `yaml:"format"`

	MinSeverity schema.Severity `yaml:"min_severity"`
	// Rules and Agents are patterns. An empty list lets all through.
	Rules  []string `yaml:"rules"`
	Agents []string `yaml:"agents"`
	// Approvals also announces calls that wait for a person.
	Approvals bool `yaml:"approvals"`
}

// ReceiverName is the name of Alerts[i]: its own, or else its type, numbered from the second of that type.
func (c *Config) ReceiverName(i int) string {
	receiver, earlier := c.Alerts[i], 0
	if receiver.Name != "" {
		return receiver.Name
	}
	for _, other := range c.Alerts[:i] {
		if other.Name == "" && other.Type == receiver.Type {
			earlier++
		}
	}
	if earlier == 0 {
		return receiver.Type
	}
	return fmt.Sprintf("%s-%d", receiver.Type, earlier+1)
}

func (c *Config) checkReceivers() error {
	taken := map[string]bool{}
	for i, receiver := range c.Alerts {
		if err := receiver.check(); err != nil {
			return fmt.Errorf("alerts[%d].%w", i, err)
		}
		name := c.ReceiverName(i)
		if taken[name] {
			return fmt.Errorf("alerts[%d].name: another receiver is already called %s", i, name)
		}
		taken[name] = true
	}
	return nil
}

var receiverName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{0,48}$`) })

// check never quotes the URL, which may be a secret.
func (r Receiver) check() error {
	hasSecret := r.SecretFile != "" || r.SecretEnv != ""
	switch {
	case !slices.Contains([]string{Webhook, Alertmanager, PagerDuty, Slack}, r.Type):
		return errors.New("type must be webhook, alertmanager, pagerduty or slack")
	case !receiverName().MatchString(r.Name):
		return errors.New("name must be up to 48 letters, digits, _ and -")
	case r.SecretFile != "" && r.SecretEnv != "":
		return errors.New("secret_file and secret_env exclude each other")
	case r.Type == PagerDuty && !hasSecret:
		return errors.New("secret_file or secret_env must give PagerDuty's routing key")
	case r.Type == Slack && hasSecret == (r.URL != ""):
		return errors.New("url, or else secret_file or secret_env, must give Slack's webhook URL")
	case (r.URL != "" || r.Type == Webhook || r.Type == Alertmanager) && !IsWebURL(r.URL):
		return errors.New("url must be an http or https URL")
	case r.Format != "" && (r.Format != "ocsf" || r.Type != Webhook):
		return errors.New("format can only be ocsf, and only on a webhook")
	case r.MinSeverity != "" && r.MinSeverity.Rank() == 0:
		return errors.New("min_severity must be info, low, medium, high or critical")
	}
	for key, patterns := range map[string][]string{"rules": r.Rules, "agents": r.Agents} {
		for _, glob := range patterns {
			if !pattern.Setting(glob).Valid() {
				return fmt.Errorf("%s: %q is not a name or a pattern such as support-*", key, glob)
			}
		}
	}
	return nil
}

// IsWebURL reports whether address is an http or https URL with a host.
func IsWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
