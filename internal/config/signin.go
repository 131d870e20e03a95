package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"github.com/whoasked/whoasked/internal/record/pattern"
)

// SignIn names the company's OpenID Connect provider. An empty issuer turns signing in off.
type SignIn struct {
	Issuer     string `yaml:"issuer"`
	ClientID   string `yaml:"client_id"`
	SecretFile string `yaml:"secret_file"`
	SecretEnv  string `yaml:"secret_env"`
	// Device is the client for 'whoasked login', if the provider wants one of its own for that.
	Device DeviceClient `yaml:"device"`
	TLS    ClientTLS    `yaml:"tls"`
	Scopes []string     `yaml:"scopes"`
	// Consent has the provider ask for consent, without which some give no refresh token.
	Consent     bool   `yaml:"consent"`
	NameClaim   string `yaml:"name_claim"`
	GroupsClaim string `yaml:"groups_claim"`
	// TTL ends a sign-in, and AgentTTL a token that one has enrolled.
	TTL      Duration `yaml:"ttl"`
	AgentTTL Duration `yaml:"agent_ttl"`
	// Recheck is how long the provider's word on a person's groups holds.
	Recheck Duration `yaml:"recheck"`
}

// DeviceClient is a second client at the provider.
type DeviceClient struct {
	ClientID   string `yaml:"client_id"`
	SecretFile string `yaml:"secret_file"`
	SecretEnv  string `yaml:"secret_env"`
}

// Group says what the members of one of the provider's groups may do. Its JSON is part of the stored policy.
type Group struct {
	Name   string   `yaml:"name" json:"name"`
	Role   string   `yaml:"role" json:"role,omitzero"`
	Agents []string `yaml:"agents" json:"agents,omitempty"`
	// Members are in the group by name, whatever the provider says of groups.
	Members []string `yaml:"members" json:"members,omitempty"`
	// Enrol lets them get tokens for their own machines' agents.
	Enrol bool `yaml:"enrol" json:"enrol,omitzero"`
}

func (c *Config) checkSignIn() error {
	s := c.SignIn
	issuer, err := url.Parse(s.Issuer)
	switch {
	case s.Issuer == "" && (s.ClientID != "" || len(c.Groups) > 0 || slices.ContainsFunc(c.Agents, func(a Agent) bool { return a.OwnerRestores })):
		return errors.New("sign_in.issuer is missing; groups, owner_restores and the rest of sign_in need it")
	case s.Issuer == "":
		return nil
	case err != nil || issuer.Host == "" || issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLoopback(issuer.Hostname())):
		return errors.New("sign_in.issuer must be an https URL, or an http one on loopback")
	case s.ClientID == "":
		return errors.New("sign_in.client_id is missing")
	case s.Device.ClientID == "" && s.Device != DeviceClient{}:
		return errors.New("sign_in.device.client_id is missing")
	case !slices.Contains(s.Scopes, "openid"):
		return errors.New("sign_in.scopes must have openid")
	case len(c.Groups) == 0:
		return errors.New("sign_in needs groups, or nobody could sign in")
	}
	for i, group := range c.Groups {
		if err := group.check(); err != nil {
			return fmt.Errorf("groups[%d].%w", i, err)
		}
	}
	return nil
}

// IsLoopback reports whether traffic to a host stays on this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (g Group) check() error {
	limited := []string{"viewer", "approver", "responder"}
	switch {
	case g.Name == "":
		return errors.New("name is missing")
	case g.Role != "admin" && !slices.Contains(limited, g.Role) && (g.Role != "" || !g.Enrol):
		return errors.New("role must be viewer, approver, responder or admin; only a group with enrol needs none")
	case g.Agents != nil && !slices.Contains(limited, g.Role):
		return errors.New("agents can limit only a viewer, an approver or a responder")
	case g.Agents != nil && len(g.Agents) == 0, slices.ContainsFunc(g.Agents, func(p string) bool { return !pattern.Setting(p).Valid() }):
		return errors.New("agents must be names or patterns such as support-*; leave the key out for all agents")
	}
	return nil
}
