// Package pattern is the one dialect of glob: for the agents, tools, rules and targets
// that the configuration, tokens, rules, grants and revocations name.
package pattern

import (
	"net/url"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/whoasked/whoasked/internal/record"
)

// Name matches a tool's or agent's name.
func Name(pattern, name string) bool { return pattern == "*" || glob(pattern, name) }

// Setting is a pattern of the configuration file. There "[!" opens a class that holds "!", as it always has.
// "[^" negates a class everywhere.
type Setting string

func (s Setting) glob() string { return strings.ReplaceAll(string(s), "[!", `[\!`) }

// Valid reports whether the pattern is well formed.
func (s Setting) Valid() bool { return s != "" && doublestar.ValidatePattern(s.glob()) }

// Matches is Name for a setting.
func (s Setting) Matches(name string) bool { return Name(s.glob(), name) }

// Permits reports whether a grant's pattern covers a target. Relative paths start at cwd.
func Permits(pattern string, target record.Target, cwd string) bool {
	switch {
	case pattern == "*":
		return true
	case target.Kind == "path":
		return permitsPath(resolve(pattern, cwd), resolve(target.Value, cwd))
	case target.Kind == "url" || target.Kind == "host":
		return permitsURL(pattern, target.Value)
	case target.Kind == "account":
		pattern = strings.ReplaceAll(pattern, " ", "")
	}
	return glob(strings.ToLower(pattern), strings.ToLower(target.Value))
}

// Blocks reports whether a revocation's pattern covers a target. It is wider
// than Permits: a bare domain also covers its subdomains and their mailboxes,
// and a URL or folder everything under it.
func Blocks(pattern string, target record.Target, cwd string) bool {
	if Permits(pattern, target, cwd) || Permits(strings.TrimSuffix(pattern, "/")+"/**", target, cwd) {
		return true
	}
	var host string
	switch target.Kind {
	case "email":
		host = target.Value[strings.LastIndex(target.Value, "@")+1:]
	case "url", "host":
		host = parseURL(target.Value).Hostname()
	default:
		return false
	}
	return strings.HasSuffix("."+strings.ToLower(host), "."+strings.ToLower(pattern))
}

func glob(pattern, value string) bool {
	matched, _ := doublestar.Match(pattern, value)
	return matched || pattern == value
}

func resolve(name, cwd string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		cwd = ""
	}
	return path.Join(cwd, name)
}

// permitsPath keeps a wildcard from standing for a way out of the folder.
func permitsPath(pattern, name string) bool {
	exits := func(p string) int { return strings.Count("/"+strings.ReplaceAll(p, "/", "//")+"/", "/../") }
	anchored := func(p string) bool { return path.IsAbs(p) || strings.HasPrefix(p, "~") }
	return exits(pattern) == exits(name) && anchored(pattern) == anchored(name) && glob(pattern, name)
}

// permitsURL compares part by part, so that no wildcard reaches from the host into the path or query.
func permitsURL(pattern, address string) bool {
	target := parseURL(address)
	if scheme, rest, found := strings.Cut(pattern, "://"); found {
		if target.Scheme != "" && !strings.EqualFold(scheme, target.Scheme) {
			return false
		}
		pattern = rest
	}
	pattern, _, _ = strings.Cut(pattern, "?")
	host, rest, hasPath := strings.Cut(pattern, "/")
	host = strings.ToLower(host)
	if target.Host == "" || !glob(host, strings.ToLower(target.Hostname())) && !glob(host, strings.ToLower(target.Host)) {
		return false
	}
	return !hasPath || glob(path.Clean("/"+rest), path.Clean("/"+target.Path))
}

func parseURL(address string) *url.URL {
	if scheme, _, found := strings.Cut(address, "://"); !found || strings.ContainsAny(scheme, "/?#") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return &url.URL{}
	}
	return parsed
}

// Wild reports whether a value would match more than itself if it were used as a pattern.
func Wild(value string) bool { return strings.ContainsAny(value, `*[{\`) }

// Valid reports whether a pattern is well formed.
func Valid(pattern string) bool { return doublestar.ValidatePattern(pattern) }

// Literal is the pattern for one value, so that a "*" in it cannot widen an exception.
func Literal(value string) string {
	special := `\*[{?`
	if strings.Contains(value, "://") {
		special = `\*[{` // a URL's pattern ends at its "?"
	}
	var escaped strings.Builder
	for _, r := range value {
		if strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
