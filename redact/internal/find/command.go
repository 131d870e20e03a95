package find

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

// A program takes a password after a flag that says nothing by itself.
type program struct {
	names    []string
	flags    []string
	attached bool // only -pSECRET: with a space, the next word is something else
	pair     bool // user:password
	cookies  bool // name=value; name=value
	once     bool // later flags belong to the command that it runs
}

var programs = []program{
	{names: []string{"curl"}, flags: []string{"-u", "-U", "-su", "--user", "--proxy-user"}, pair: true},
	{names: []string{"curl"}, flags: []string{"-b", "--cookie"}, cookies: true},
	{names: []string{"mysql", "mariadb"}, flags: []string{"-p"}, attached: true},
	{names: []string{"sshpass"}, flags: []string{"-p"}, once: true},
	{names: []string{" login -", "docker login", "mongosh", "mongodump", "mongorestore"}, flags: []string{"-p"}},
	{names: []string{"redis-cli"}, flags: []string{"-a"}},
	{names: []string{"sqlcmd", "mosquitto_"}, flags: []string{"-P"}}, //nolint:misspell // the MQTT broker
	{names: []string{"ldapsearch", "ldapmodify"}, flags: []string{"-w"}},
}

// find reads the words of the command, to the end of its line and any continued lines.
func (p program) find(s *scan, _, i int) int {
	text := s.text
	i = shape.Name.Back(text, i, i-1)
	for i < len(text) {
		if text[i] == '\\' && shape.Space.At(text, i+1) {
			i = shape.Space.Skip(text, i+1)
			continue
		}
		if text[i] == '\n' || strings.HasPrefix(text[i:], "&& ") || strings.HasPrefix(text[i:], "| ") {
			break
		}
		if text[i] == '-' && shape.Space.At(text, i-1) {
			if end := p.flag(s, i); end > i {
				if i = end; p.once {
					break
				}
				continue
			}
		}
		i++
	}
	return i
}

// flag hides the password if one of the program's flags is at i, and returns the end of its value.
func (p program) flag(s *scan, i int) int {
	at := slices.IndexFunc(p.flags, func(flag string) bool { return strings.HasPrefix(s.text[i:], flag) })
	if at < 0 {
		return i
	}
	end := i + len(p.flags[at])
	start := shape.Blank.Skip(s.text, end)
	if strings.HasPrefix(s.text[end:], "=") {
		start++
	}
	if p.attached && start > end || start == end && len(p.flags[at]) > 2 {
		return i
	}
	if p.cookies {
		return max(end, s.cookies("cookie", start))
	}
	v := s.valueAt(start)
	if p.pair {
		user, password, _ := strings.Cut(s.text[v.start:v.end], ":")
		if shape.Random(user, 20) {
			s.add(v.start, v.start+len(user), Token)
		}
		v.start = v.end - len(password)
	}
	if password := s.text[v.start:v.end]; !standIn(password) && password[0] != '-' {
		s.add(v.start, v.end, Password)
	}
	return v.end
}

// loginCall finds the second argument of login("user", "password").
func (s *scan) loginCall(at, i int) int {
	text := shape.Clip(s.text, i, 96)
	comma := strings.IndexAny(text[i:], ",()\n")
	if comma < 0 || text[i+comma] != ',' {
		return at
	}
	return s.quotedPassword(shape.Blank.Skip(text, i+comma+1))
}

// identifiedBy finds the password in SQL's CREATE USER.
func (s *scan) identifiedBy(_, end int) int {
	if !shape.Upper.All(s.text[end-3:end-1]) && !strings.Contains(s.text[max(0, end-80):end], "user ") {
		return end
	}
	return s.quotedPassword(end)
}

func (s *scan) quotedPassword(i int) int {
	if quoteAt(s.text, i) == i {
		return i
	}
	v := s.valueAt(i)
	if v.quoted && !standIn(s.text[v.start:v.end]) {
		s.add(v.start, v.end, Password)
	}
	return v.end
}
