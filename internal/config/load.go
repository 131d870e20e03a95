package config

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// Load reads a configuration file. An empty name gives the defaults.
func Load(name string) (*Config, error) {
	config := Default()
	if name == "" {
		return &config, nil
	}
	data, err := ReadText(name)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	if err := config.decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, file := range config.paths() {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(name), *file)
		}
	}
	return &config, nil
}

// ReadText reads a file that a person saved, with or without a byte-order mark.
// A line that ends in a lone CR ends in LF instead.
func ReadText(name string) ([]byte, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return []byte(loneCR.Replace(string(data))), err
}

// CRLF stays, since the policy's digest covers the bytes of rule files.
var loneCR = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

func (c *Config) decode(data []byte) error {
	file, err := parser.ParseBytes(data, 0)
	if err != nil {
		return withLine(err)
	}
	decoded := false
	for _, document := range file.Docs {
		if document.Body == nil {
			continue
		}
		if decoded {
			return At(document.Body, errors.New("starts a second YAML document; keep all settings in one"))
		}
		if err := yaml.NodeToValue(document.Body, c, yaml.Strict()); err != nil {
			return withLine(err)
		}
		if err := checkProfiles(document.Body); err != nil {
			return err
		}
		decoded = true
	}
	return nil
}

// checkProfiles refuses a profile without a value, such as a template leaves when its variable is
// unset. The library skips it, and the default may be weaker than what was meant.
func checkProfiles(body ast.Node) error {
	for _, node := range ast.Filter(ast.MappingValueType, body) {
		if pair := node.(*ast.MappingValueNode); pair.Key.GetToken().Value == "profile" && pair.Value.Type() == ast.NullType {
			return At(pair.Key, errors.New("is empty; write balanced, strict or observe, or remove the key"))
		}
	}
	return nil
}

// withLine leaves out the library's quotation of the file, which may hold a password.
func withLine(err error) error {
	if problem, ok := errors.AsType[yaml.Error](err); ok && problem.GetToken() != nil {
		return fmt.Errorf("line %d: %s", problem.GetToken().Position.Line, problem.GetMessage())
	}
	return err
}

func (c *Config) paths() []*string {
	paths := []*string{
		&c.Keyring, &c.Review.KeyFile, &c.Redaction.LiteralsFile, &c.TLS.CertFile, &c.TLS.KeyFile,
		&c.NATS.PasswordFile, &c.NATS.CredentialsFile, &c.ClickHouse.PasswordFile, &c.SignIn.SecretFile, &c.SignIn.Device.SecretFile,
	}
	for _, tls := range []*ClientTLS{&c.NATS.TLS, &c.ClickHouse.TLS, &c.SignIn.TLS} {
		paths = append(paths, &tls.CAFile, &tls.CertFile, &tls.KeyFile)
	}
	for i := range c.Rules {
		paths = append(paths, &c.Rules[i])
	}
	for i := range c.Alerts {
		paths = append(paths, &c.Alerts[i].SecretFile)
	}
	return paths
}

func (c *Config) check() error {
	for i, agent := range c.Agents {
		if err := agent.check(); err != nil {
			return fmt.Errorf("agents[%d].%w", i, err)
		}
	}
	for _, domain := range c.Organization.Domains {
		if domain == "" || strings.ContainsAny(domain, "@/:*, ") {
			return fmt.Errorf("organization.domains: %q is not a domain; write example.com, which covers its subdomains", domain)
		}
	}
	addresses := map[string]string{"public_url": c.PublicURL, "checkpoints.url": c.Checkpoints.URL, "review.url": c.Review.URL}
	for key, address := range addresses {
		parsed, err := url.Parse(address)
		if address != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			return fmt.Errorf("%s must be an http or https URL", key)
		}
	}
	switch {
	case (c.TLS.CertFile == "") != (c.TLS.KeyFile == ""):
		return errors.New("tls needs both cert_file and key_file")
	case c.NATS.Replicas < 1 || c.NATS.Replicas > 5 || c.NATS.Replicas > 1 && c.NATS.URL == "":
		return errors.New("nats.replicas must be 1, or up to 5 with an external cluster")
	}
	return errors.Join(c.joinAgents(), c.checkSignIn(), c.checkReceivers(), c.Review.check())
}

func (a Agent) check() error {
	if !pattern.Setting(a.Name).Valid() {
		return errors.New("name must be an agent's name or a pattern such as support-*")
	}
	if a.Requester != "" && a.Requester != "trusted" && !a.UntrustedRequester() {
		return errors.New("requester must be trusted or untrusted")
	}
	for i, grant := range a.Ceiling {
		if grant.TTL != "" || grant.Uses != 0 {
			return fmt.Errorf("ceiling.%d: a ceiling has no ttl or uses; set them in a request's grants", i)
		}
	}
	if err := (schema.Event{Type: schema.Request, Session: "-", Grants: a.Ceiling}).Validate(); err != nil {
		return errors.New(strings.Replace(err.Error(), "grants", "ceiling", 1))
	}
	return nil
}
