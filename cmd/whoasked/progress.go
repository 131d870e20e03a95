package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows long work on a terminal, as one line that is cleared at the end, and nothing anywhere else.
type progress struct{ bar *progressbar.ProgressBar }

// isTerminal reports whether a person is watching w.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// startProgress starts a bar for total bytes, or a spinner if total is 0.
func startProgress(w io.Writer, label string, total int64) progress {
	if !isTerminal(w) {
		return progress{}
	}
	if total == 0 {
		total = -1
	}
	return progress{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionShowBytes(total > 0),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(25),
		progressbar.OptionSpinnerType(14), progressbar.OptionSetRenderBlankState(true))}
}

// Set moves the bar.
func (b progress) Set(done int64) {
	if b.bar != nil {
		_ = b.bar.Set64(done)
	}
}

// Clear makes room for a line of other output.
func (b progress) Clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}

// Done removes the bar.
func (b progress) Done() {
	if b.bar != nil {
		_ = b.bar.Finish()
	}
}
