package find

import (
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	// A line of key material is at least this long, unless it is the last.
	keyLine = 32
	// At most this much lies between two lines: indentation, quotes, a line number.
	keyGap = 48
)

var (
	label    = shape.Upper.With("0123456789 +")
	dashes   = shape.Of("-")
	material = shape.Base64.With("=")
)

// privateKey finds a PEM, OpenSSH or PGP key from its BEGIN or END line. Only key
// material is taken in, so a false BEGIN line hides nothing that follows it.
func (s *scan) privateKey(at, end int) int {
	text := s.text
	first := label.Back(text, at, at-32)
	start := dashes.Back(text, first, first-5)
	end = label.Skip(shape.Clip(text, end, 8), end)
	end = dashes.Skip(shape.Clip(text, end, 5), end)
	switch marker := strings.TrimSpace(text[first:at]); {
	case start == first:
	case strings.HasPrefix(marker, "BEGIN"):
		return s.keyAfter(start, end)
	case strings.HasPrefix(marker, "END"):
		s.keyBefore(start, end)
	}
	return end
}

func (s *scan) keyAfter(start, i int) int {
	text, end, short := s.text, -1, 0
	for {
		i = skipKeyGap(text, i)
		rest := shape.Clip(text, i, 128)[i:]
		if marker := strings.TrimLeft(rest, "- "); strings.HasPrefix(rest, "--") && strings.HasPrefix(marker, "END") {
			if end >= 0 {
				end = label.Skip(text, i+len(rest)-len(marker))
				end = dashes.Skip(shape.Clip(text, end, 5), end)
			}
			break
		}
		if name, _, found := strings.Cut(rest, ": "); found && end < 0 && list(" Proc-Type DEK-Info Version Comment ").has(name) {
			// A header is free text, so it stays readable and the span starts after it.
			for limit := i + len(rest); i < limit && !lineEnd(text, i); {
				i++
			}
			start = -1
			continue
		}
		lineEnd := i
		for more := true; more; {
			lineEnd = material.Skip(text, lineEnd)
			if more = strings.HasPrefix(text[lineEnd:], `\/`); more {
				lineEnd++
			}
		}
		line := text[i:lineEnd]
		if len(line) < keyLine {
			short++
		}
		// After a short line only PGP's checksum can come.
		if line == "" || short > 1 && line[0] != '=' || short > 2 || !s.isMaterial(line, lineEnd, end >= 0) {
			break
		}
		if start < 0 {
			start = i
		}
		i, end = lineEnd, lineEnd
	}
	if end < 0 {
		return i
	}
	s.add(start, end, PrivateKey)
	return end
}

// isMaterial tells a line of a key, which ends at end, from the text after a key that was cut off.
func (s *scan) isMaterial(line string, end int, started bool) bool {
	if len(line) >= keyLine {
		return !shape.Wordy(line)
	}
	next := skipKeyGap(s.text, end)
	if strings.HasPrefix(s.text[next:], "-----END") {
		return started || !shape.Plain(line)
	}
	if strings.Contains(line, "=") || s.cut(end) && !shape.Wordy(line) {
		return !shape.Wordy(line) || strings.HasSuffix(line, "=")
	}
	jumbled := shape.Upper.Any(line[1:]) && shape.Lower.Any(line) || shape.Digit.Any(line) && shape.Letter.Any(line)
	return jumbled && !shape.Wordy(line) && (started || len(line) >= 8)
}

// skipKeyGap passes over line breaks, escaped or not, and over what editors and programs put around lines.
func skipKeyGap(whole string, i int) int {
	text := shape.Clip(whole, i, keyGap)
	for i < len(text) {
		number := shape.Digit.Skip(text, i)
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0:
			i += 2
		case number > i && number-i < 7 && number < len(text) && !material[text[number]] && !lineEnd(text, number):
			i = number
		case c == '+' && !material.At(whole, i+1) || c == '-' && !strings.HasPrefix(whole[i:], "--"):
			i++
		case material[c] || c == '-' || c == shape.Mask:
			return i
		default:
			i++
		}
	}
	return i
}

// keyBefore finds the end of a key whose BEGIN line is missing, as tail prints it.
func (s *scan) keyBefore(marker, end int) {
	text, start := s.text, marker
	for i, lines := marker, 0; ; lines++ {
		gap := shape.Space.Back(text, i, i-keyGap)
		if strings.HasSuffix(text[:gap], `\n`) {
			gap -= 2
		}
		i = material.Back(text, gap, 0)
		if i > 0 && i < gap && text[i-1] == '\\' {
			i++
		}
		if i == gap || shape.Wordy(text[i:gap]) && lines > 0 || gap-i < keyLine && lines > 0 && i > 0 {
			break
		}
		if gap-i >= keyLine || lines > 0 {
			start = i
		}
	}
	if start < marker {
		s.add(start, end, PrivateKey)
	}
}

// InKey reports whether a private key that was hidden as value may go on after the text that follows it.
func InKey(value, after string) bool {
	return !strings.HasSuffix(value, "--") && len(after) < keyGap && len(after)-skipKeyGap(after, 0) < 8
}
