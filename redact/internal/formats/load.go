// Package formats recognises the keys and tokens of particular vendors. The
// patterns are betterleaks'; nothing else of it runs, least of all its validation,
// which would send a secret to its vendor.
package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"
)

// own are whoasked's tokens, and looser forms of common ones, which also catch
// a token that was cut short or is newer than the vendor patterns.
func own() []*Rule {
	return []*Rule{
		{Kind: "whoasked-token", Keywords: []string{"wat_"}, source: `wat_[\w-]{43}`},
		{Kind: "whoasked-delegation", Keywords: []string{"wad_"}, source: `wad_[\w-]{32,}(?:\.[\w-]{16,})*`},
		{Kind: "webhook-secret", Keywords: []string{"whsec_"}, source: `whsec_[A-Za-z0-9+/]{20,}={0,2}`},
		{Kind: "jwt", Keywords: []string{"eyj"}, source: `eyJ[\w-]{8,}\.\.?[\w-]{8,}(?:\.[\w-]+){0,3}={0,2}`},
		{Kind: "api-key", Keywords: []string{"sk-"}, source: `sk-[\w-]{20,}`, neverGlued: true},
		{Kind: "api-key", Keywords: []string{"sk-ant-", "sk-proj-", "sk-svcacct-"}, source: `sk-(?:ant|proj|svcacct)-[\w-]{20,}`},
		{Kind: "github-token", Keywords: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, source: `gh[pousr]_[A-Za-z0-9]{16,}`},
		{Kind: "github-token", Keywords: []string{"github_pat_"}, source: `github_pat_\w{22,}`},
		{Kind: "slack-token", Keywords: []string{"xox"}, source: `xox[a-z]-\d[A-Za-z0-9-]{15,}`},
		{Kind: "huggingface-token", Keywords: []string{"hf_"}, source: `hf_[A-Za-z0-9]{30,}`},
		{Kind: "google-oauth", Keywords: []string{"ya29.", "gocspx-"}, source: `(?:ya29\.|GOCSPX-)[\w-]{24,}(?:\.[\w-]{16,})*`},
		{Kind: "webhook-secret", Keywords: []string{"/api/webhooks/"}, source: `/api/webhooks/\d{17,20}/([\w-]{60,})`},
	}
}

// replaced are the rules that take in more than the secret, such as a host or a
// whole object, or that hit ordinary ids. The contextual finders do their job.
var replaced = []string{
	"generic-", "curl-auth-", "private-key", "jwt", "gcp-service-account", "gcp-application-default-credentials",
	"mongodb-connection-string", "azure-servicebus-connection-string", "discord-client-id",
}

// Load reads the rules, most exact first. Their patterns are compiled on first use.
func Load() ([]*Rule, error) {
	var file struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			SecretGroup     int
			SkipReport      bool
		}
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &file); err != nil {
		return nil, fmt.Errorf("read the vendor patterns: %w", err)
	}
	var rules []*Rule
	for _, rule := range file.Rules {
		// SkipReport marks the public halves of credentials: user names, hosts, ids.
		if rule.SkipReport || rule.Path != "" || slices.ContainsFunc(replaced, func(id string) bool { return strings.HasPrefix(rule.ID, id) }) {
			continue
		}
		kind, _, _ := strings.Cut(rule.ID, ".")
		rules = append(rules, &Rule{Kind: kind, Keywords: rule.Keywords, source: rule.Regex, group: rule.SecretGroup})
	}
	return append(rules, own()...), nil
}
