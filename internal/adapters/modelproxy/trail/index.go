package trail

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxMarks is enough for some 50,000 replies.
	maxMarks = 1 << 18
	// maxWaiting bounds the conversations that are the same so far, and wait for their next request.
	maxWaiting = 64
)

// mark is a digest of something that a model has said to one caller.
type mark uint64

// Index knows in which session each mark was left. It is safe for concurrent use.
//
// Its file is a stored format: a line for each mark, with the mark in hex, a space, and the session.
// A full file is renamed to end in ".old", which forgets the one before.
type Index struct {
	path string

	mu    sync.Mutex
	marks *simplelru.LRU[mark, *owners]
	file  *os.File
	lines int
}

type owners struct {
	session string
	// shared says that several sessions have left the mark, so that it identifies none.
	shared bool
	// waiting are the sessions that end at this mark, and that no request has continued.
	waiting []string
}

// Open reads the marks that earlier proxies have left in a file.
func Open(path string) (*Index, error) {
	x := &Index{path: path}
	x.marks, _ = simplelru.NewLRU[mark, *owners](maxMarks, nil) // fails only for a size below 1
	for _, name := range []string{path + ".old", path} {
		data, err := os.ReadFile(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		x.lines = 0
		for line := range bytes.Lines(data) {
			digits, rest, _ := strings.Cut(string(line), " ")
			session, whole := strings.CutSuffix(rest, "\n")
			if m, err := strconv.ParseUint(digits, 16, 64); err == nil && whole && session != "" {
				x.note(mark(m), session)
			}
			x.lines++
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return x, x.openFile()
}

func (x *Index) openFile() (err error) {
	x.file, err = os.OpenFile(x.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return err
}

// Close closes the file.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.file.Close()
}

func (x *Index) note(m mark, session string) (o *owners, changed bool) {
	o, known := x.marks.Get(m)
	if !known {
		o = &owners{session: session}
		x.marks.Add(m, o)
	}
	changed = !known || !o.shared && o.session != session
	o.shared = o.shared || o.session != session
	return o, changed
}

// leave notes marks, and that the session now ends at the mark named end, unless that is zero.
func (x *Index) leave(session string, end mark, marks ...mark) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	var lines []byte
	for _, m := range marks {
		o, changed := x.note(m, session)
		if changed {
			lines = fmt.Appendf(lines, "%x %s\n", uint64(m), session)
			x.lines++
		}
		if m == end {
			o.waiting = append(o.waiting[max(len(o.waiting)-maxWaiting+1, 0):], session)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if _, err := x.file.Write(lines); err != nil || x.lines < maxMarks {
		return err
	}
	x.lines = 0
	return errors.Join(x.file.Close(), os.Rename(x.path, x.path+".old"), x.openFile())
}

// owner returns the one session that has left a mark, and whether any has.
func (x *Index) owner(m mark) (session string, left bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	o, left := x.marks.Get(m)
	if !left || o.shared {
		return "", left
	}
	return o.session, true
}

// claim gives each session that ends at a mark to one request only. Their histories are the same, so any will do.
func (x *Index) claim(m mark) (session string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if o, left := x.marks.Get(m); left && len(o.waiting) > 0 {
		last := len(o.waiting) - 1
		session, o.waiting = o.waiting[last], o.waiting[:last]
	}
	return session
}
