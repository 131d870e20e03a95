// Package config reads and checks the YAML configuration.
package config

import (
	"cmp"
	"reflect"
	"time"

	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// Profile says how the gate answers.
type Profile string

// The profiles.
const (
	Balanced Profile = "balanced"
	Strict   Profile = "strict"
	Observe  Profile = "observe"
)

// Capture says how much text reaches ClickHouse and alerts.
type Capture string

// The capture levels.
const (
	Metadata Capture = "metadata"
	Evidence Capture = "evidence"
	Full     Capture = "full"
)

// Config is the whole file. Relative paths in it start at the file's folder.
type Config struct {
	Profile      Profile      `yaml:"profile"`
	AllowObserve *bool        `yaml:"allow_observe"`
	Capture      Capture      `yaml:"capture"`
	Retention    Retention    `yaml:"retention"`
	Organization Organization `yaml:"organization"`
	Approvals    Approvals    `yaml:"approvals"`
	Agents       []Agent      `yaml:"agents"`
	Groups       []Group      `yaml:"groups"`
	SignIn       SignIn       `yaml:"sign_in"`
	Rules        []string     `yaml:"rules"`
	Redaction    Redaction    `yaml:"redaction"`
	Sessions     Sessions     `yaml:"sessions"`
	Limits       Limits       `yaml:"limits"`
	Keyring      string       `yaml:"keyring"`
	PublicURL    string       `yaml:"public_url"`
	TLS          ServerTLS    `yaml:"tls"`
	NATS         NATS         `yaml:"nats"`
	ClickHouse   ClickHouse   `yaml:"clickhouse"`
	Checkpoints  Checkpoints  `yaml:"checkpoints"`
	Alerts       []Receiver   `yaml:"alerts"`
	Review       Review       `yaml:"review"`
	// Fsync off trades durability against power loss for speed, on the embedded servers.
	Fsync bool `yaml:"fsync"`
}

// Organization says which addresses are inside.
type Organization struct {
	Domains []string `yaml:"domains"`
}

// Approvals limits how long a held or allowed call may wait before it runs.
type Approvals struct {
	TTL Duration `yaml:"ttl"`
	// ForbidOwn, if true, keeps a person from approving a call that was made for them.
	ForbidOwn *bool `yaml:"forbid_own"`
}

// Agent overrides settings for the agents whose name matches a pattern.
type Agent struct {
	Name      string    `yaml:"name"`
	Profile   Profile   `yaml:"profile"`
	Capture   Capture   `yaml:"capture"`
	Requester string    `yaml:"requester"`
	Approvals Approvals `yaml:"approvals"`
	// AllowObserve, if true, grants a sender's wish to be observed.
	AllowObserve *bool `yaml:"allow_observe"`
	// Silence, unless zero, is how long the agent may go without an event before that is a finding.
	Silence Duration `yaml:"silence"`
	// OwnerRestores lets the owner of the agent's token restore its sessions, by signing in anew.
	OwnerRestores bool `yaml:"owner_restores"`
	// Ceiling, unless nil, is the most that any request can permit.
	Ceiling []schema.Grant `yaml:"ceiling"`
}

// MayObserve reports whether the agent's senders may ask to be observed.
func (a Agent) MayObserve() bool { return a.AllowObserve != nil && *a.AllowObserve }

// OthersApprove reports whether the agent's calls need someone other than its owner or user.
func (a Agent) OthersApprove() bool { return a.Approvals.ForbidOwn != nil && *a.Approvals.ForbidOwn }

// UntrustedRequester reports whether strangers write this agent's requests.
func (a Agent) UntrustedRequester() bool { return a.Requester == "untrusted" }

// Redaction extends the built-in rules.
type Redaction struct {
	Patterns     []string `yaml:"patterns"`
	LiteralsFile string   `yaml:"literals_file"`
	Exceptions   []string `yaml:"exceptions"`
	Personal     []string `yaml:"personal"`
}

// Sessions bounds what the gate remembers.
type Sessions struct {
	Idle   Duration `yaml:"idle"`
	Memory Size     `yaml:"memory"`
}

// Limits bounds what waits on disk.
type Limits struct {
	EventsStream  Size `yaml:"events_stream"`
	JournalStream Size `yaml:"journal_stream"`
}

// NATS points at an external server. An empty URL embeds one.
type NATS struct {
	URL             string    `yaml:"url"`
	User            string    `yaml:"user"`
	PasswordFile    string    `yaml:"password_file"`
	PasswordEnv     string    `yaml:"password_env"`
	CredentialsFile string    `yaml:"credentials_file"`
	TLS             ClientTLS `yaml:"tls"`
	Replicas        int       `yaml:"replicas"`
}

// ClickHouse points at an external server. An empty DSN embeds one.
type ClickHouse struct {
	DSN          string    `yaml:"dsn"`
	PasswordFile string    `yaml:"password_file"`
	PasswordEnv  string    `yaml:"password_env"`
	TLS          ClientTLS `yaml:"tls"`
	Cluster      string    `yaml:"cluster"`
}

// Checkpoints names a witness that is sent every signed checkpoint.
type Checkpoints struct {
	URL string `yaml:"url"`
}

// Default is the configuration of an empty file.
func Default() Config {
	return Config{
		Profile:   Balanced,
		Capture:   Evidence,
		Retention: Retention(90 * day),
		Approvals: Approvals{TTL: Duration(10 * time.Minute)},
		Sessions:  Sessions{Idle: Duration(day), Memory: 192 << 20},
		Limits:    Limits{EventsStream: 1 << 30, JournalStream: 8 << 30},
		NATS:      NATS{Replicas: 1},
		Fsync:     true,
		Review:    defaultReview,
		SignIn: SignIn{
			Scopes: []string{"openid", "email", "groups", "offline_access"}, NameClaim: "email", GroupsClaim: "groups",
			TTL: Duration(12 * time.Hour), AgentTTL: Duration(90 * day), Recheck: Duration(5 * time.Minute),
		},
	}
}

// For returns the settings in force for one agent, with every default filled in.
func (c *Config) For(name string) Agent {
	var agent Agent
	for _, candidate := range c.Agents {
		if pattern.Setting(candidate.Name).Matches(name) {
			agent = candidate
			break
		}
	}
	agent.Name = name
	agent.Profile = cmp.Or(agent.Profile, c.Profile)
	agent.AllowObserve = cmp.Or(agent.AllowObserve, c.AllowObserve)
	agent.Capture = cmp.Or(agent.Capture, c.Capture)
	agent.Approvals.TTL = cmp.Or(agent.Approvals.TTL, c.Approvals.TTL)
	agent.Approvals.ForbidOwn = cmp.Or(agent.Approvals.ForbidOwn, c.Approvals.ForbidOwn)
	return agent
}

// NeedRestart names the settings in which next differs, and that are read only at the start.
func (c *Config) NeedRestart(next *Config) (keys []string) {
	before, after := reflect.ValueOf(*c), reflect.ValueOf(*next)
	for _, name := range []string{"Retention", "Limits", "Keyring", "PublicURL", "SignIn", "TLS", "NATS", "ClickHouse", "Checkpoints", "Alerts", "Fsync"} {
		if field, _ := before.Type().FieldByName(name); !reflect.DeepEqual(before.FieldByName(name).Interface(), after.FieldByName(name).Interface()) {
			keys = append(keys, field.Tag.Get("yaml"))
		}
	}
	if next.Review.On() && !c.Review.On() {
		keys = append(keys, "review")
	}
	return keys
}
