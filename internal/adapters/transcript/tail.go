package transcript

import (
	"bytes"
	"io"
	"os"

	"github.com/whoasked/whoasked/schema"
)

// About is what a transcript says of its session, apart from events.
type About struct {
	// Version is the agent's.
	Version string
	// Lineage are names that the session has in common with its forks, oldest first.
	Lineage []string
}

func (f *file) note(names ...string) {
	for _, name := range names {
		if f.growing && name != "" {
			f.about.Lineage = append(f.about.Lineage, name)
		}
	}
}

// Tail reads what a running agent has added to its transcript since an offset, and returns the
// offset for the next time. A script that has not ended is read again then, under the same ids.
func Tail(path string, offset int64) (events []schema.Event, about About, next int64, err error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, about, offset, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, about, offset, err
	}
	if offset > info.Size() { // the file was written anew
		offset = 0
	}
	offset = max(offset, info.Size()-maxValueBytes)
	data := make([]byte, info.Size()-offset)
	if _, err := io.ReadFull(io.NewSectionReader(opened, offset, int64(len(data))), data); err != nil {
		return nil, about, offset, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	f := &file{input: input{path: path}, calls: newCallIDs(), forks: map[string]string{}, growing: true, yield: func(item Item) bool {
		// Events in whoasked's own format are nothing that an agent writes.
		if item.Err == nil && item.Raw == nil {
			events = append(events, item.Event)
		}
		return true
	}}
	err = f.read(bytes.NewReader(data))
	line := 0
	for text := range bytes.Lines(data) {
		if line++; line == f.unfinished {
			break
		}
		offset += int64(len(text))
	}
	return events, f.about, offset, err
}
