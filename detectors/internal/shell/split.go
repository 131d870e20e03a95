package shell

import (
	"errors"
	"strings"
)

// Split lists the commands of a script in a shell that has no parser here, such as PowerShell,
// cmd or fish. All of them quote alike, and end a command at the same few characters.
func Split(script string) ([]Command, error) {
	if len(script) > longestScript {
		return nil, errors.New("the script is too long to read")
	}
	var s splitter
	for i := 0; i < len(script); i++ {
		switch c := script[i]; c {
		case '\'', '"':
			closing := script[i : i+1]
			if strings.HasSuffix(s.word.String(), "@") && strings.HasPrefix(strings.TrimLeft(script[i+1:], "\r"), "\n") {
				s.word.Reset()
				closing = "\n" + closing + "@" // a here-string
			}
			quoted, _, closed := strings.Cut(script[i+1:], closing)
			if !closed {
				return nil, errors.New("a quotation does not end")
			}
			if _, inner, runs := strings.Cut(quoted, "$("); runs && c == '"' {
				nested, _ := Split(inner) // it holds no further double quote
				s.commands = append(s.commands, nested...)
			}
			s.word.WriteString(quoted)
			i += len(quoted) + len(closing)
		case ' ', '\t', '\r':
			s.endWord()
		case '>':
			s.endWord()
			s.writes = true
		case '#':
			if s.word.Len() > 0 {
				s.word.WriteByte(c)
			} else {
				comment, _, _ := strings.Cut(script[i:], "\n")
				i += len(comment) - 1
			}
		case '(':
			if s.endWord(); len(s.command.Args) > 0 {
				s.command.Args = append(s.command.Args, Dynamic)
			}
			s.endCommand(false)
		case ';', '\n', '&', '|', ')', '{', '}':
			s.endCommand(c == '|')
		case '`':
		default:
			s.word.WriteByte(c)
		}
	}
	s.endCommand(false)
	return s.commands, nil
}

type splitter struct {
	commands []Command
	command  Command
	word     strings.Builder
	writes   bool
}

var homes = strings.NewReplacer("$HOME", "~", "$env:USERPROFILE", "~", "%USERPROFILE%", "~", "$env:TEMP", "$TMPDIR", "%TEMP%", "$TMPDIR", "$env:", "$")

func (s *splitter) endWord() {
	word := homes.Replace(s.word.String())
	s.word.Reset()
	switch args := s.command.Args; {
	case word == "" || word == "$":
	case s.writes:
		if s.writes = false; word != "$null" && word != "/dev/null" && !strings.EqualFold(word, "nul") {
			s.command.Writes = append(s.command.Writes, word)
		}
	case word == "=" && len(args) == 1 && args[0][0] == '$':
		s.command.Args = nil // what follows an assignment is a command
	default:
		s.command.Args = append(args, word)
	}
}

func (s *splitter) endCommand(piped bool) {
	if s.endWord(); len(s.command.Args)+len(s.command.Writes) > 0 {
		s.commands = append(s.commands, s.command)
	}
	s.command, s.writes = Command{Piped: piped}, false
}
