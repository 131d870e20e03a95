package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// input is one file to read, or the reason why it cannot be read.
type input struct {
	path     string
	size     int64
	inFolder bool
	err      error
}

var errNoFiles = errors.New("the folder has no .json, .jsonl or .ndjson files")

// Size returns how many bytes the files take on disk. Standard input counts as none.
func Size(paths []string) (total int64) {
	for _, in := range list(paths) {
		total += in.size
	}
	return total
}

func list(paths []string) []input {
	var inputs []input
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-":
			inputs = append(inputs, input{path: path})
		case err != nil:
			inputs = append(inputs, input{path: path, err: err})
		case info.IsDir():
			inputs = append(inputs, walk(path)...)
		default:
			inputs = append(inputs, input{path: path, size: info.Size()})
		}
	}
	return parentsFirst(inputs)
}

func walk(root string) []input {
	var inputs []input
	// The separator makes WalkDir follow a root that is a symbolic link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			inputs = append(inputs, input{path: path, err: err})
		case entry.IsDir() && slices.Contains([]string{"tool-results", "node_modules", ".git"}, entry.Name()):
			// Claude Code keeps long tool output in tool-results. It must not pass for a transcript.
			return fs.SkipDir
		case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension(path)):
			if info, err := os.Stat(path); err != nil {
				inputs = append(inputs, input{path: path, err: err})
			} else if info.Mode().IsRegular() {
				inputs = append(inputs, input{path: path, size: info.Size(), inFolder: true})
			}
		}
		return nil
	})
	if len(inputs) == 0 {
		return []input{{path: root, err: errNoFiles}}
	}
	return inputs
}

// parentsFirst puts the files of Claude Code's and Gemini CLI's subagents after the transcript
// that has the user's request: right after it if their folder names it, else last.
func parentsFirst(inputs []input) []input {
	children := map[string][]input{}
	var parents, last, ordered []input
	for _, in := range inputs {
		if !strings.HasPrefix(filepath.Base(in.path), "agent-") && filepath.Base(in.parent()) != "chats" {
			parents = append(parents, in)
			continue
		}
		children[in.parent()] = append(children[in.parent()], in)
		last = append(last, in)
	}
	for _, in := range parents {
		stem, _, _ := strings.Cut(in.path, ".jsonl")
		ordered = append(append(ordered, in), children[stem]...)
		delete(children, stem)
	}
	return append(ordered, slices.DeleteFunc(last, func(in input) bool { return children[in.parent()] == nil })...)
}

func (in input) parent() string { return filepath.Dir(filepath.Dir(in.path)) }

func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
}

// foundBeside reports whether the file may be a settings or index file that only shares a folder with transcripts.
func (in input) foundBeside() bool { return in.inFolder && extension(in.path) == ".json" }

func (in input) name() string {
	if in.path == "-" {
		return "standard input"
	}
	return in.path
}

func (f *file) open(stdin io.Reader, bytesRead *counter) error {
	if f.err != nil {
		return f.err
	}
	bytesRead.from = stdin
	if f.path != "-" {
		opened, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer opened.Close()
		bytesRead.from = opened
	}
	buffered := bufio.NewReaderSize(bytesRead, 64<<10)
	var plain io.Reader = buffered
	switch magic, _ := buffered.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		plain = unzipped
	case string(magic) == "\x28\xb5\x2f\xfd":
		unzipped, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer unzipped.Close()
		plain = unzipped
	}
	return f.read(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)))
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

type counter struct {
	from   io.Reader
	total  int64
	report func(int64)
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	if c.total += int64(n); c.report != nil {
		c.report(c.total)
	}
	return n, err
}
