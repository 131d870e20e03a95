package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// Role is what a name says about the value under it.
type Role int

// The roles.
const (
	Ordinary      Role = iota
	Maybe              // key, auth, signature: a secret if it looks generated
	HoldsSecret        // api_key, access_token, client_secret
	HoldsPassword      // a secret that people choose, so it may look like anything
	HoldsAuth          // a scheme, then credentials
	HoldsCookies
)

// Kind is the kind of the values that a name of this role holds.
func (r Role) Kind() string {
	switch r {
	case HoldsPassword:
		return Password
	case HoldsAuth:
		return Token
	case HoldsCookies:
		return Cookie
	}
	return Secret
}

// One of these is in every name whose role is not Ordinary.
var nameKeywords = []string{"pass", "pwd", "psw", "_pw", "-pw", ".pw", "kennwort", "senha", "secret", "token", "key", "auth", "cred", "cookie", "sig=", "signature", "api", "access", "sessid"}

const maxName = 80

// A list is words between spaces, which needs no set to be built at start-up.
type list string

func (l list) has(word string) bool {
	for rest := string(l); word != ""; {
		i := strings.Index(rest, word)
		if i < 0 {
			break
		}
		if i > 0 && rest[i-1] == ' ' && i+len(word) < len(rest) && rest[i+len(word)] == ' ' {
			return true
		}
		rest = rest[i+1:]
	}
	return false
}

const (
	// Words at the end of a name that do not change what it holds.
	neutral list = " value val string b64 base64 plain plaintext confirm confirmation again new old prod production dev staging "
	// Words before "key" or "token".
	secretKeys list = " api secret private access signing encryption master account app application license subscription auth session shared admin service "
	publicKeys list = " public pub cache primary foreign partition sort idempotency object row routing host issue project dedup unique lookup react "
	nonSecrets list = " page next continuation pagination sync cursor cancel cancellation max min per num eos bos pad unk start end stop first last has is "
	// Words before "pass".
	accounts list = " db database user admin root smtp mail email ftp ssh mysql pg redis proxy auth key store login "
	// Words at the end of a name that make it something about a secret.
	about list = " id ids name names url uri file path dir type kind count length len size hash sha digest fingerprint version arn ref env endpoint address at time "
)

// RoleOf judges a name such as DB_PASSWORD, apiKey or x-auth-token by its last words.
func RoleOf(name string) Role {
	if len(name) > maxName {
		name = name[len(name)-maxName:]
	}
	if namesPassword(name) {
		return HoldsPassword
	}
	rest, last := lastWord(name)
	for neutral.has(last) && rest != "" {
		rest, last = lastWord(rest)
	}
	if role, decided := roleOfEnding(rest, last); decided {
		return role
	}
	// SECRET_KEY_BASE, TOKEN_FOR_CI: the telling word comes earlier.
	for rest != "" && !about.has(last) {
		var word string
		rest, word = lastWord(rest)
		if role, _ := roleOfEnding(rest, word); role == HoldsSecret || role == HoldsPassword {
			return Maybe
		}
	}
	return Ordinary
}

func roleOfEnding(rest, last string) (role Role, decided bool) {
	ends := func(endings ...string) bool {
		for _, ending := range endings {
			if strings.HasSuffix(last, ending) {
				return true
			}
		}
		return false
	}
	before := func() string { _, word := lastWord(rest); return word }
	switch {
	case ends("password", "passwords", "passwd", "passphrase", "passcode", "passwort", "kennwort", "senha", "pwd", "psw") || last == "pw":
		return HoldsPassword, true
	case ends("pass"):
		if accounts.has(before()) || accounts.has(strings.TrimSuffix(last, "pass")) || last == "sshpass" {
			return HoldsPassword, true
		}
		return Maybe, true
	case ends("token", "secret"):
		if nonSecrets.has(before()) {
			return Ordinary, true
		}
		return HoldsSecret, true
	case ends("key"):
		kind := strings.TrimSuffix(last, "key")
		if kind == "" {
			kind = before()
		}
		if secretKeys.has(kind) {
			return HoldsSecret, true
		} else if publicKeys.has(kind) {
			return Ordinary, true
		}
		return Maybe, true
	case last == "authorization":
		return HoldsAuth, true
	case last == "cookie" || last == "cookies":
		return HoldsCookies, true
	case list(" auth cred creds credential credentials secrets sig signature api access ").has(last) || ends("sessid") || last == "keys" && secretKeys.has(before()):
		return Maybe, true
	}
	return Ordinary, false
}

// lastWord splits off a name's last word, in lower case and without digits after it.
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !shape.Letter[name[end-1]] {
		end--
	}
	if strings.HasPrefix(name[end:], "64") {
		return name[:shape.Letter.Back(name, end, end-4)], "b64"
	}
	start := shape.Lower.Back(name, end, 0)
	if start == end {
		start = shape.Upper.Back(name, end, 0)
	} else if shape.Upper.At(name, start-1) {
		start--
	}
	return name[:start], strings.ToLower(name[start:end])
}

// Generated reports whether a value under a name of the role Maybe is a secret.
// Under a bare "key", hashes and UUIDs are far more often ids.
func Generated(name, value string) bool {
	if !shape.Random(value, 16) || shape.UUID(value) || shape.Address(value) || isCallID(value) {
		return false
	}
	if strings.Count(value, "/")+strings.Count(value, ".") > 1 && !shape.Upper.Any(value) {
		return false
	}
	return !shape.Hex.All(value) || !strings.EqualFold(name, "key")
}

func isCallID(value string) bool {
	prefix, _, found := strings.Cut(value, "_")
	return found && list(" toolu srvtoolu call msg req ").has(prefix)
}

// latest remembers one answer about a name, since a long text repeats its names.
type latest[T any] struct {
	name   string
	answer T
}

func (l *latest[T]) of(name string, ask func(string) T) T {
	if name != l.name || name == "" {
		l.name, l.answer = name, ask(name)
	}
	return l.answer
}

func (s *scan) roleOf(name string) Role { return s.nameRole.of(name, RoleOf) }
