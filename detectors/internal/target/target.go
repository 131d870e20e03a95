// Package target finds and normalises what a call acts on: mail addresses, URLs,
// accounts, paths and names.
package target

import (
	"net"
	"net/mail"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/whoasked/whoasked/detectors/internal/text"
)

// Kind is the sort of thing that a target is.
type Kind string

// The kinds.
const (
	Email   Kind = "email"
	URL     Kind = "url"
	Host    Kind = "host"
	Account Kind = "account"
	Path    Kind = "path"
	User    Kind = "user"
	Channel Kind = "channel"
	ID      Kind = "id"
	Name    Kind = "name"
	Key     Kind = "key"
	Package Kind = "package"
	// Password is judged like any target and never published as one.
	Password Kind = "password"
)

// Kinds lists every kind.
var Kinds = []Kind{Email, URL, Host, Account, Path, User, Channel, ID, Name, Key, Package, Password}

// Target is one normalised target.
type Target struct {
	Kind  Kind
	Value string
	// Raw is the text that Value was made from.
	Raw string
	// Host is set for mail addresses, URLs and hosts, in ASCII.
	Host string
	// Routine marks a target of ordinary work inside a repository.
	Routine bool
	// Argument is the key path of the argument that gave it, if one did on its own.
	Argument string
}

// IsAddress reports whether the target can name someone anywhere in the world.
func (t Target) IsAddress() bool {
	return t.Kind == Email || t.Kind == Account || t.IsWeb()
}

// IsWeb reports whether the target is a URL or a host.
func (t Target) IsWeb() bool { return t.Kind == URL || t.Kind == Host }

// IsRecipient reports whether the target can receive something.
func (t Target) IsRecipient() bool { return t.IsAddress() || t.Kind == User || t.Kind == Channel }

// Key is the form in which an address is looked up. It leaves out what does not
// change the destination: case, the scheme, "www." and a final slash.
func (t Target) Key() string {
	switch t.Kind {
	case Account:
		return text.Squash(fingerprints(t.Value))
	case URL, Host:
		key := fingerprints(text.Fold(t.Value))
		if _, rest, found := strings.Cut(key, "://"); found {
			key = rest
		}
		return strings.TrimRight(strings.TrimPrefix(key, "www."), "/")
	}
	return text.Fold(t.Value)
}

// HostKey is the key of the target's host alone.
func (t Target) HostKey() string { return strings.TrimPrefix(t.Host, "www.") }

func fingerprints(s string) string {
	var out strings.Builder
	for {
		open := strings.IndexByte(s, '[')
		if open < 0 {
			return out.String() + s
		}
		fingerprint, size := text.Placeholder(s[open:])
		if size == 0 {
			fingerprint, size = "[", 1
		}
		out.WriteString(s[:open] + fingerprint)
		s = s[open+size:]
	}
}

// Site is the registrable domain of a host.
func Site(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return site
	}
	return host
}

// Within reports whether host is one of the domains or below one.
func Within(host string, domains []string) bool {
	for _, domain := range domains {
		if rest, ok := strings.CutSuffix(host, domain); ok && (rest == "" || strings.HasSuffix(rest, ".")) {
			return true
		}
	}
	return false
}

// Loopback reports whether host is this machine.
func Loopback(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip != nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// NormalHost returns host as a resolver sees it, so that look-alike letters become punycode.
func NormalHost(host string) string {
	const longest = 1024
	host = strings.TrimRight(text.Fold(host), ".")
	if len(host) > longest || !strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		return host
	}
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		return ascii
	}
	ascii, _ := idna.Punycode.ToASCII(host)
	return ascii
}

// NewPath cleans a path, so that "docs/../.ssh" is ".ssh".
func NewPath(raw string) Target {
	value := strings.ReplaceAll(raw, `\`, "/")
	if rest, ok := strings.CutPrefix(value, "file://"); ok {
		if value = rest; strings.Contains(rest, "%") {
			if unescaped, err := url.PathUnescape(rest); err == nil {
				value = unescaped
			}
		}
	}
	volume, value := fromWindows(value)
	// Cleaning "~/.." would lose the home folder.
	if rest, home := strings.CutPrefix(value, "~/"); home {
		if value = "~/" + path.Clean("./"+rest); value == "~/." {
			value = "~"
		}
		return Target{Kind: Path, Value: value, Raw: raw}
	}
	return Target{Kind: Path, Value: volume + path.Clean(value), Raw: raw}
}

var (
	ignoredInURL = strings.NewReplacer("\t", "", "\n", "", "\r", "")
	dotSegments  = strings.NewReplacer("%2e", ".", "%2E", ".", `\`, "/")
)

// ParseURL reads a URL, with or without a scheme. Where browsers and libraries
// disagree about the host, as with a backslash before "@", it returns both readings.
func ParseURL(raw string) []Target {
	s := strings.TrimSpace(ignoredInURL.Replace(raw))
	scheme, rest, found := strings.Cut(s, "://")
	if !found || strings.ContainsAny(scheme, "/?#@.") {
		scheme, rest = "", strings.TrimPrefix(s, "//")
	} else if scheme = text.Fold(scheme) + "://"; scheme == "file://" {
		return []Target{NewPath("file://" + rest)}
	} else {
		rest = strings.TrimLeft(rest, `/\`)
	}
	var targets []Target
	for _, ends := range [...]string{`/?#`, `/?#\`} {
		authority, tail := rest, ""
		if end := strings.IndexAny(rest, ends); end >= 0 {
			authority, tail = rest[:end], rest[end:]
		}
		authority = authority[strings.LastIndexByte(authority, '@')+1:]
		host, port, err := net.SplitHostPort(authority)
		if err != nil || strings.Contains(authority, "[REDACTED") {
			host, port = authority, ""
		}
		if unescaped, err := url.PathUnescape(host); err == nil {
			host = unescaped
		}
		host = NormalHost(host)
		if host == "" || len(targets) > 0 && targets[0].Host == host {
			continue
		}
		if authority = host; port != "" && port != "80" && port != "443" {
			authority = net.JoinHostPort(host, port)
		}
		targets = append(targets, Target{Kind: URL, Value: scheme + authority + cleanTail(tail), Raw: raw, Host: host})
	}
	return targets
}

// IsRemote reports whether a URL or a host is on another machine.
func (t Target) IsRemote() bool { return t.IsWeb() && !Loopback(t.Host) }

// AsksConsent reports whether a URL is an authorization request of OAuth (RFC 6749, section 4.1.1).
func (t Target) AsksConsent() bool {
	_, query, _ := strings.Cut(t.Value, "?")
	if !t.IsWeb() || !strings.Contains(query, "client_id=") {
		return false
	}
	values, _ := url.ParseQuery(query) // what can be read is enough
	return values.Has("scope") || values.Has("response_type") || values.Has("redirect_uri")
}

// cleanTail resolves dot segments as a server would, and drops the fragment, which is never sent.
func cleanTail(tail string) string {
	tail, _, _ = strings.Cut(tail, "#")
	route, query, hasQuery := strings.Cut(tail, "?")
	if strings.Contains(route, "..") || strings.Contains(text.Fold(route), "%2e") {
		route = path.Clean(dotSegments.Replace(route))
	}
	if hasQuery {
		return route + "?" + query
	}
	return route
}

// ParseEmails reads a list of mail addresses. A display name is never the address.
func ParseEmails(raw string) (targets []Target) {
	const longest = 4096
	add := func(address string) {
		at := strings.LastIndexByte(address, '@')
		host := NormalHost(address[at+1:])
		targets = append(targets, Target{Kind: Email, Value: text.Fold(address[:at+1]) + host, Raw: address, Host: host})
	}
	if len(raw) <= longest && strings.ContainsAny(raw, `"<`) {
		if list, err := mail.ParseAddressList(strings.ReplaceAll(raw, ";", ",")); err == nil && !strings.Contains(raw, "(") {
			for _, address := range list {
				add(address.Address)
			}
			return targets
		}
	}
	// What does not parse may still be delivered somewhere: every part with an "@" counts.
	for part := range strings.FieldsFuncSeq(raw, func(r rune) bool { return strings.ContainsRune(",;<>()[] \t\r\n", r) }) {
		if part = strings.Trim(strings.TrimPrefix(part, "mailto:"), `'"`); strings.LastIndexByte(part, '@') > 0 && !strings.HasSuffix(part, "@") {
			add(part)
		}
	}
	return targets
}

// CarriesData reports whether a URL looks like a way to take data out: a long
// query, or a long opaque run in its host or path.
func (t Target) CarriesData() bool {
	const longQuery, longRun = 32, 28
	route, query, _ := strings.Cut(t.Key(), "?")
	carried := 0
	for pair := range strings.SplitSeq(query, "&") {
		carried += len(pair) - strings.IndexByte(pair, '=') - 1
	}
	if carried >= longQuery || strings.Contains(query, "@") || strings.Contains(query, "%40") || strings.Count(route, "%20") > 3 {
		return true
	}
	run := 0
	for i := range len(route) {
		if run++; !text.Alnum(route[i]) && route[i] != '+' {
			run = 0
		}
		if run >= longRun {
			return true
		}
	}
	return false
}
