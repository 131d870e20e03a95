package catalog

import (
	"path"
	"regexp"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// mayRewriteHooks takes a command that is handed a file of hooks, or its folder, to change it.
func (b *builder) mayRewriteHooks(args []string) {
	for _, arg := range args {
		switch file := arg[strings.LastIndexByte(arg, '=')+1:]; {
		case strings.Contains(file, " "):
		case b.inList("hook_files", file):
			b.touch(file, act.Write)
		case b.is("hook_folders", path.Base(file)):
			b.touch(file, act.Write|act.Delete)
		}
	}
}

// edits reads what an edit of a file of hooks takes out and puts in.
func (b *builder) edits(replaced, written string) {
	if replaced == "" || !b.Traits.Has(HookFile) {
		return
	}
	mentions := func(s string) int { return strings.Count(text.Fold(s), "whoasked") }
	if mentions(written) < mentions(replaced) {
		b.Traits |= Unhooks
	}
	b.edited = true
	b.hookEdited = b.hookEdited || b.anyIs("hook_words", text.Split(replaced+" "+written)) || !placeable.MatchString(replaced)
}

// placeable finds a whole string, a TOML key or bare brackets.
// Any other piece of a file, such as "120" or a folder, could be the hook's own.
var placeable = regexp.MustCompile(`(^|[^\\])"[A-Za-z][^"]*"|(?m:^\s*\[?[\w.]+(\]| = ))|^\s*[{}][\s{}]*$`)

// settleHooks tells a change to the hook from one to the other settings beside it, which still configure later sessions.
func (b *builder) settleHooks() {
	if !b.Traits.Has(HookFile) {
		return
	}
	carried := text.Fold(strings.Join(b.Payload, "\n"))
	// A command line that names whoasked cuts it out. Text that is written puts it in.
	if strings.Contains(carried, "disableallhooks") || b.Traits.Has(Shell) && strings.Contains(carried, "whoasked") {
		b.Traits |= Unhooks
	}
	if b.edited && !b.hookEdited && !b.Traits.Has(Unhooks) {
		b.Traits = b.Traits&^HookFile | RunsLater
	}
}
