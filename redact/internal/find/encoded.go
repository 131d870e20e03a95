package find

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"sort"
	"strconv"
	"strings"

	"github.com/whoasked/whoasked/redact/internal/shape"
)

const (
	// maxEncodings is how many layers of encoding are taken off.
	maxEncodings = 3
	minEncoded   = 16
	minDecoded   = 10
)

var (
	alphabet  = shape.Base64.With("-_")
	padding   = shape.Of("=")
	printable = func() *shape.Class {
		class := shape.Of("\t\r\n")
		for c := ' '; c <= '~'; c++ {
			class[c] = true
		}
		return class
	}()
)

// escaped searches the words that have %XX, \u00XX, \xXX or \/ in them, decoded.
func (s *scan) escaped() {
	text := s.text
	for _, sign := range [...]byte{'%', '\\'} {
		for i, done := 0, 0; i < len(text); i++ {
			n := strings.IndexByte(text[i:], sign)
			if n < 0 {
				break
			}
			i += n
			if _, size := unescape(text[i:]); size == 1 {
				continue
			}
			start, end := i, shape.Space.Until(text, i)
			for start > done && !shape.Space[text[start-1]] {
				start--
			}
			if sign == '%' || !hasPercentEscape(text[start:end]) {
				s.searchUnescaped(start, end)
			}
			i, done = end, end
		}
	}
}

func hasPercentEscape(word string) bool {
	for i := range len(word) {
		if _, size := unescape(word[i:]); word[i] == '%' && size > 1 {
			return true
		}
	}
	return false
}

// unescape returns the first byte that text stands for, and how many bytes spell it.
func unescape(text string) (c byte, size int) {
	switch {
	case text[0] == '%':
		size = 3
	case text[0] != '\\':
		return text[0], 1
	case strings.HasPrefix(text, `\/`):
		return '/', 2
	case strings.HasPrefix(text, `\x`):
		size = 4
	case strings.HasPrefix(text, `\u00`):
		size = 6
	}
	if size == 0 || len(text) < size || !shape.Hex.All(text[size-2:size]) {
		return text[0], 1
	}
	n, _ := strconv.ParseUint(text[size-2:size], 16, 8)
	return byte(n), size
}

func (s *scan) searchUnescaped(start, end int) {
	word := s.text[start:end]
	decoded := make([]byte, 0, len(word))
	for i := 0; i < len(word); {
		c, size := unescape(word[i:])
		decoded, i = append(decoded, c), i+size
	}
	read, written := 0, 0
	position := func(n int) int {
		for ; written < n; written++ {
			_, size := unescape(word[read:])
			read += size
		}
		return start + read
	}
	for _, span := range search(string(decoded), s.cut(end), s.caller, s.depth+1) {
		s.spans = append(s.spans, Span{position(span.Start), position(span.End), span.Kind, span.Rank})
	}
}

// A run is base64 or hex that may be wrapped over lines.
type run struct {
	digits []byte
	lines  []line
}

// line says where digits[offset:] is in the text.
type line struct{ offset, start int }

func (r *run) position(digit int) int {
	l := r.lines[sort.Search(len(r.lines), func(i int) bool { return r.lines[i].offset > digit })-1]
	return l.start + digit - l.offset
}

// encoded searches base64 and hex, decoded, and hides just the digits that spell a secret.
func (s *scan) encoded() {
	text, direct := s.text, s.spans
	for start := nextRun(text, 0); start >= 0; {
		end := alphabet.Skip(text, start)
		for len(direct) > 0 && direct[0].End < end {
			direct = direct[1:]
		}
		hidden := len(direct) > 0 && direct[0].Start <= start
		if !hidden && (end-start >= 60 && wrapped(text, start, end) > end || mayDecode(text[start:end])) {
			r := run{[]byte(text[start:end]), []line{{0, start}}}
			for next := wrapped(text, start, end); next > end; next = wrapped(text, start, end) {
				start, end = next, alphabet.Skip(text, next)
				r.lines, r.digits = append(r.lines, line{len(r.digits), start}), append(r.digits, text[start:end]...)
			}
			s.searchRun(&r, end)
		}
		start = nextRun(text, end)
	}
}

// nextRun returns the start of the first run of minEncoded digits from i on, or -1.
// Such a run covers one of every so many blocks of eight bytes, and most blocks of
// ordinary text are ruled out at once by a space or a quote, which sort below "+".
func nextRun(text string, from int) int {
	const ones = 0x0101010101010101
	for i := from; i+8 <= len(text); i += 8 {
		block := binary.LittleEndian.Uint64([]byte(text[i : i+8]))
		if (block-'+'*ones)&^block&(0x80*ones) != 0 {
			continue
		}
		if start := alphabet.Back(text, i, from); alphabet.Skip(shape.Clip(text, start, minEncoded), i) == start+minEncoded {
			return start
		}
	}
	return -1
}

// wrapped returns where the line text[start:end] goes on, or end.
func wrapped(text string, start, end int) int {
	if end-start >= 60 {
		for _, newline := range [...]string{"\n", "\r\n", `\n`} {
			if strings.HasPrefix(text[end:], newline) && alphabet.At(text, end+len(newline)) {
				return end + len(newline)
			}
		}
	}
	return end
}

// mayDecode spares the decoder the names, paths, ids and hashes that make up most long words.
func mayDecode(word string) bool {
	if shape.Hex.All(word) {
		for i := 0; i < len(word)-1; i += 2 {
			if word[i] < '2' && word[i+1]|0x20 != 'a' || word[i] > '7' {
				return false
			}
		}
		return true
	}
	// Text in base64 has a capital letter in nearly every group of four.
	capitals := 0
	for i := range len(word) {
		if shape.Upper[word[i]] {
			capitals++
		}
	}
	return capitals >= 4 && shape.Lower.Any(word) && (len(word) > 64 || spellsText(word))
}

// spellsText decodes a word of up to 64 digits on the stack, since most are ids.
func spellsText(word string) bool {
	var digits, decoded [64]byte
	standardise(digits[:copy(digits[:], word)])
	for shift := range 4 {
		n, _ := base64.RawStdEncoding.Decode(decoded[:], digits[shift:len(word)])
		length := 0
		for _, c := range decoded[:n] {
			if length++; !printable[c] {
				length = 0
			} else if length == minDecoded {
				return true
			}
		}
	}
	return false
}

// standardise turns base64url into base64.
func standardise(digits []byte) {
	for i, c := range digits {
		switch c {
		case '-':
			digits[i] = '+'
		case '_':
			digits[i] = '/'
		}
	}
}

func (s *scan) searchRun(r *run, end int) {
	if decoded, err := hex.AppendDecode(nil, r.digits); err == nil {
		s.searchDecoded(string(decoded), s.cut(end), func(from, to int) (int, int) {
			return r.position(2 * from), r.position(2*to-1) + 1
		})
		return
	}
	standardise(r.digits)
	// What is glued to the front of the digits shifts their groups of four.
	var decoded []byte
	for shift := range 4 {
		decoded, _ = base64.RawStdEncoding.AppendDecode(decoded[:0], r.digits[shift:])
		s.searchDecoded(string(decoded), s.cut(end), func(from, to int) (int, int) {
			stop := r.position(min(len(r.digits), shift+(to*4+2)/3)-1) + 1
			if stop == end {
				stop = padding.Skip(shape.Clip(s.text, end, 2), end)
			}
			return r.position(shift + from*4/3), stop
		})
	}
}

// searchDecoded searches the stretches of decoded that are text.
func (s *scan) searchDecoded(decoded string, open bool, locate func(from, to int) (start, end int)) {
	for from := printable.Run(decoded, 0, minDecoded); from >= 0; {
		to := printable.Skip(decoded, from)
		for _, span := range search(decoded[from:to], open && to == len(decoded), s.caller, s.depth+1) {
			span.Start, span.End = locate(from+span.Start, from+span.End)
			s.spans = append(s.spans, span)
		}
		from = printable.Run(decoded, to, minDecoded)
	}
}
