// Package shape judges what a piece of text looks like: words, a random token, an address.
package shape

// Mask stands, byte for byte, where the text has a placeholder. It is neither
// space nor letter, so a value runs on through it and what is glued to it is still seen.
const Mask = '\x1a'

// Class is a set of bytes.
type Class [256]bool

// The classes that several finders share.
var (
	Digit  = Of(digits)
	Upper  = Of(uppers)
	Lower  = Of(lowers)
	Letter = Of(uppers + lowers)
	Alnum  = Of(alnums)
	Hex    = Of(digits + "abcdefABCDEF")
	Ident  = Of(alnums + "_")
	Name   = Of(alnums + "_.-")
	Base64 = Of(alnums + "+/")
	Token  = Of(alnums + "+/=_.~%-")
	Blank  = Of(" \t\x00") // NUL parts the arguments and variables of a process
	Space  = Of(" \t\r\n\x00")
	Quote  = Of("\"'`")
)

const (
	digits = "0123456789"
	uppers = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowers = "abcdefghijklmnopqrstuvwxyz"
	alnums = digits + uppers + lowers
)

// Of is the class of the bytes in chars.
func Of(chars string) *Class { return new(Class).With(chars) }

// With is a copy of c with more bytes.
func (c *Class) With(chars string) *Class {
	more := *c
	for i := range len(chars) {
		more[chars[i]] = true
	}
	return &more
}

// At reports whether text has a byte of the class at i, which may be out of range.
func (c *Class) At(text string, i int) bool { return i >= 0 && i < len(text) && c[text[i]] }

// Skip returns the end of the run that starts at i.
func (c *Class) Skip(text string, i int) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

// Back returns the start of the run that ends at i, going no further than floor.
func (c *Class) Back(text string, i, floor int) int {
	for i > max(floor, 0) && c[text[i-1]] {
		i--
	}
	return i
}

// Until returns the first position from i on that is in the class, or the end of text.
func (c *Class) Until(text string, i int) int {
	for i < len(text) && !c[text[i]] {
		i++
	}
	return i
}

// All reports whether text is not empty and has only bytes of the class.
func (c *Class) All(text string) bool { return text != "" && c.Skip(text, 0) == len(text) }

// Any reports whether text has a byte of the class.
func (c *Class) Any(text string) bool { return c.Until(text, 0) < len(text) }

// Run returns the start of the first run of n bytes from i on, or -1. It probes
// each candidate from its far end, so most bytes of ordinary text are never read.
func (c *Class) Run(text string, i, n int) int {
	for checked := i; i+n <= len(text); {
		j := i + n
		for j > checked && c[text[j-1]] {
			j--
		}
		if j == checked {
			return i
		}
		i, checked = j, i+n
	}
	return -1
}

// Clip cuts text n bytes after i, to bound a search that starts there.
func Clip(text string, i, n int) string { return text[:min(len(text), i+n)] }

// Glued reports whether a letter or digit comes just before i. The end of an
// escape such as \n or %20 is none.
func Glued(text string, i int) bool {
	return Alnum.At(text, i-1) && (i < 2 || text[i-2] != '\\') && (i < 3 || text[i-3] != '%')
}

var masks = Of(string(Mask))

// Masked reports whether text is nothing but placeholders.
func Masked(text string) bool { return masks.All(text) }
