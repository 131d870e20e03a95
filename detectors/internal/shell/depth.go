package shell

import (
	"errors"
	"io"
	"runtime"
	"strings"
)

// deepest bounds the calls of the parser, and the nodes of its tree, that stand inside each other. A level of a script takes a few of each.
const deepest = 5000

var errTooDeep = errors.New("the script nests too deeply to read")

// shallowReader ends the input once whoever reads it has recursed too far. The parser has no limit of its own,
// and reads a kilobyte at a time. Counting brackets would miss keywords, and be fooled by quotes.
type shallowReader struct {
	io.Reader
	// base is the depth at which the parser began, so that all callers get the same answer.
	base int
}

func shallow(script string) io.Reader {
	const tooShortToHurt = 2 << 10
	if len(script) <= tooShortToHurt {
		return strings.NewReader(script)
	}
	var frames [128]uintptr
	return shallowReader{strings.NewReader(script), runtime.Callers(0, frames[:])}
}

func (r shallowReader) Read(p []byte) (int, error) {
	var beyond [1]uintptr
	if runtime.Callers(r.base+deepest, beyond[:]) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}
