// Package progress shows long work on a terminal, and nothing anywhere else.
package progress

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Bar is one line that is cleared when the work is done.
type Bar struct{ bar *progressbar.ProgressBar }

// IsTerminal reports whether a person is watching w.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Bytes starts a bar for total bytes, or a spinner if total is 0.
func Bytes(w io.Writer, label string, total int64) Bar {
	if !IsTerminal(w) {
		return Bar{}
	}
	if total == 0 {
		total = -1
	}
	return Bar{progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label), progressbar.OptionShowBytes(total > 0),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(25),
		progressbar.OptionSpinnerType(14), progressbar.OptionSetRenderBlankState(true))}
}

// Set moves the bar.
func (b Bar) Set(done int64) {
	if b.bar != nil {
		_ = b.bar.Set64(done)
	}
}

// Clear makes room for a line of other output.
func (b Bar) Clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}

// Done removes the bar.
func (b Bar) Done() {
	if b.bar != nil {
		_ = b.bar.Finish()
	}
}
