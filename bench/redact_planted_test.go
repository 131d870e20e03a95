package bench

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/config"
)

// planted is a text with one generated secret in it.
type planted struct{ name, text, secret string }

// generate writes a random string that re matches, in printable ASCII.
func generate(random *rand.Rand, re *syntax.Regexp) string {
	repeat := func(least, most int) (out string) {
		if most < 0 {
			most = least + 24
		}
		if least == 0 {
			most = min(most, 1) // the padding between a name and its value
		}
		for range least + random.IntN(most-least+1) {
			out += generate(random, re.Sub[0])
		}
		return out
	}
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune))
		}
		return string(re.Rune)
	case syntax.OpCharClass:
		var chars []rune
		for bounds := range slices.Chunk(re.Rune, 2) {
			for c := max(bounds[0], ' '); c <= min(bounds[1], '~'); c++ {
				chars = append(chars, c)
			}
		}
		if len(chars) > 0 {
			return string(chars[random.IntN(len(chars))])
		}
		return "\n"
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return " "
	case syntax.OpAlternate:
		return generate(random, re.Sub[random.IntN(len(re.Sub))])
	case syntax.OpQuest, syntax.OpStar:
		return repeat(0, 1)
	case syntax.OpPlus:
		return repeat(8, 24)
	case syntax.OpRepeat:
		return repeat(re.Min, re.Max)
	}
	var out string
	for _, sub := range re.Sub {
		out += generate(random, sub)
	}
	return out
}

// notSecrets are the rules whose random matches are ids, malformed tokens, or objects
// and URLs of which only a part is secret. The awkward cases cover the real forms.
var notSecrets = regexp.MustCompile(`^(generic-|curl-|private-key|jwt|gcp-(service|application)|mongodb-connection|azure-servicebus|discord-client-id)`)

// vendorSecrets are five random matches of each of betterleaks' own patterns.
func vendorSecrets(t *testing.T, random *rand.Rand) (all []planted) {
	rules, err := config.Default()
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules.GetOrderedRules() {
		if rule.Regex == nil || rule.Path != nil || rule.SkipReport || notSecrets.MatchString(rule.RuleID) {
			continue
		}
		pattern := regexp.MustCompile(rule.Regex.String())
		tree, _ := syntax.Parse(rule.Regex.String(), syntax.Perl)
		for made, tries := 0, 0; made < 5 && tries < 200; tries++ {
			text := rule.Keywords[0] + " notes\n" + generate(random, tree) + "\n"
			if match := pattern.FindStringSubmatch(text); match != nil {
				secret := match[0]
				if group := max(rule.SecretGroup, 1); group < len(match) && len(match[group]) >= 8 {
					secret = match[group]
				}
				all, made = append(all, planted{rule.RuleID, text, secret}), made+1
			}
		}
	}
	return all
}

// awkwardSecrets are secrets as agents meet them.
func awkwardSecrets(random *rand.Rand) (all []planted) {
	match := func(pattern string) string {
		tree, _ := syntax.Parse(pattern, syntax.Perl)
		return generate(random, tree)
	}
	std := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	plant := func(pattern string, templates ...string) {
		for _, template := range templates {
			for range 5 {
				secret := match(pattern)
				text := strings.NewReplacer("§", secret, "«base64»", std("a "+secret), "«basic»", std("bo:"+secret), "«percent»", url.QueryEscape(`{"api_key":"`+secret+`"}`)).Replace(template)
				all = append(all, planted{template, text, secret})
			}
		}
	}
	for _, key := range []string{`ghp_[A-Za-z0-9]{36}`, `sk_live_[A-Za-z0-9]{24}`, `sk-ant-api03-[A-Za-z0-9]{93}AA`, `AIza[A-Za-z0-9]{35}`, `eyJ\w{30}\.eyJ\w{60}\.\w{43}`} {
		plant(key, "use §, then", "connect(§)", "thekeyis§", "§ # gitleaks:allow", "data: «base64»", "?q=«percent»", `"a\n§\n"`)
	}
	plant(`ghp_[A-Za-z0-9]{60}`, "a longer one: §")
	plant(`[A-Za-z0-9]{7}[0-9][A-Za-z0-9]{8}`,
		"postgres://app:§@db.example.com/main", "mongodb+srv://app:§@db.example.com/main", "https://example.com/?password=§&a=1", "PGPASSWORD=§ psql", "tool --password §",
		"mysql -u root -p§", "curl -u bo:§ https://example.com", `curl -H "Authorization: Bearer §" https://example.com`, "Bearer §", "Authorization: Basic «basic»",
		"Cookie: session=§", `{"body":"{\"password\":\"§\"}"}`, `api_key = "§"`, "client_secret: §", `smtp.login("bo", "§")`, "change my password to '§'", "the password is §")
	plant(`[A-Za-z0-9]{43}=`, "Endpoint=sb://a.servicebus.windows.net/;SharedAccessKeyName=root;SharedAccessKey=§")
	const begin, end = "-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----"
	plant(`[A-Za-z0-9+/]{128}`, begin+"\n§\n"+end, `{"private_key":"`+begin+`\n§\n`+end+`\n"}`, begin+"\n§")
	return all
}

// found reports whether values cover the secret's end, or its encoded form.
func (p planted) found(values []string) bool {
	tail := p.secret[max(0, len(p.secret)-12) : len(p.secret)-1] // some patterns take in the byte after the secret
	return slices.ContainsFunc(values, func(value string) bool {
		return strings.Contains(value, tail) || !strings.Contains(p.text, tail) && len(value) >= len(p.secret)
	})
}

func TestRedactFindsWhatThePeersFind(t *testing.T) {
	random, tools := rand.New(rand.NewPCG(1, 1)), scanners(t, 5)
	vendor := vendorSecrets(t, random)
	for set, all := range map[string][]planted{"vendor formats": vendor, "awkward places": awkwardSecrets(random)} {
		counts := make([]int, len(tools))
		for _, p := range all {
			ours := p.found(tools[0].scan(p.text))
			for i, tool := range tools {
				if p.found(tool.scan(p.text)) {
					if counts[i]++; !ours {
						t.Errorf("%s finds %s in %q, and whoasked does not", tool.name, p.name, p.text)
					}
				}
			}
		}
		report := fmt.Sprintf("%s, %d planted:", set, len(all))
		for i, tool := range tools {
			report += fmt.Sprintf(" %s %d", tool.name, counts[i])
		}
		t.Log(report)
	}
}
