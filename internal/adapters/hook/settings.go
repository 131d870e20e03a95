package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2/maybe"
	"github.com/tailscale/hujson"

	"github.com/whoasked/whoasked/internal/adapters/convert"
)

// settings is a JSON file that is edited in place: its order, comments, spacing and line ends stay.
type settings struct {
	path            string
	linked          bool
	root            hujson.Value
	bom             []byte
	newline, indent string
}

func openSettings(path string) (*settings, error) {
	s := &settings{path: path, newline: "\n", indent: "  "}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if s.path, err = filepath.EvalSymlinks(path); err != nil {
			return nil, err
		}
		s.linked = true
	}
	data, err := os.ReadFile(s.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text := convert.TrimBOM(data)
	s.bom = bytes.Clone(data[:len(data)-len(text)])
	if bytes.Contains(text, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if s.root, err = hujson.Parse(text); err != nil {
		return nil, fmt.Errorf("%s is not valid JSON, so nothing was changed: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root, ok := s.root.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%s must hold a JSON object; nothing was changed", path)
	}
	if len(root.Members) > 0 {
		space := string(root.Members[0].Name.BeforeExtra)
		if indent := space[strings.LastIndex(space, "\n")+1:]; indent != "" && strings.Trim(indent, " \t") == "" {
			s.indent = indent
		}
	}
	return s, nil
}

func (s *settings) line(depth int) hujson.Extra {
	return hujson.Extra(s.newline + strings.Repeat(s.indent, depth))
}

func (s *settings) render(value any, depth int) hujson.ValueTrimmed {
	data, _ := json.Marshal(value, convert.Lenient, jsontext.WithIndent(s.indent)) // only our own plain values
	parsed, _ := hujson.Parse(bytes.ReplaceAll(data, []byte("\n"), s.line(depth)))
	return parsed.Value
}

// member finds a member of an object at this depth, or adds it with the initial value.
func (s *settings) member(parent *hujson.Value, depth int, name string, initial any) *hujson.Value {
	if found := parent.Find("/" + name); found != nil {
		return found
	}
	object := parent.Value.(*hujson.Object)
	if len(object.Members) == 0 && len(object.AfterExtra) == 0 {
		object.AfterExtra = s.line(depth)
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: s.line(depth + 1), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: s.render(initial, depth+1)},
	})
	return &object.Members[len(object.Members)-1].Value
}

// push adds a value to a list at this depth.
func (s *settings) push(parent *hujson.Value, depth int, value any) {
	list := parent.Value.(*hujson.Array)
	if len(list.Elements) == 0 && len(list.AfterExtra) == 0 {
		list.AfterExtra = s.line(depth)
	}
	list.Elements = append(list.Elements, hujson.Value{BeforeExtra: s.line(depth + 1), Value: s.render(value, depth+1)})
}

// set gives a value to a member of nested objects, unless something else stands in their place.
func (s *settings) set(value any, names ...string) {
	at := &s.root
	for depth, name := range names {
		if at.Value.Kind() != '{' {
			return
		}
		at = s.member(at, depth, name, struct{}{})
	}
	at.Value = s.render(value, len(names))
}

func (s *settings) save(mode fs.FileMode) error {
	// Space between a value and its comma becomes a trailing comma once that value is the last.
	for v := range s.root.All() {
		switch value := v.Value.(type) {
		case *hujson.Array:
			if n := len(value.Elements); n > 0 {
				value.AfterExtra, value.Elements[n-1].AfterExtra = slices.Concat(value.Elements[n-1].AfterExtra, value.AfterExtra), nil
			}
		case *hujson.Object:
			if n := len(value.Members); n > 0 {
				value.AfterExtra, value.Members[n-1].Value.AfterExtra = slices.Concat(value.Members[n-1].Value.AfterExtra, value.AfterExtra), nil
			}
		}
	}
	return writeFile(s.path, append(s.bom, s.root.Pack()...), mode)
}

// writeFile gives the mode to what is new. A file that exists keeps its own.
func writeFile(path string, data []byte, mode fs.FileMode) error {
	searchable := mode | mode&0o444>>2
	if err := os.MkdirAll(filepath.Dir(path), searchable); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, mode)
}

// readSettings reads a missing or damaged file as empty.
func readSettings(path string) convert.Object {
	data, _ := os.ReadFile(path)
	data, _ = hujson.Standardize(convert.TrimBOM(data))
	return convert.AsObject(data)
}

func (s *settings) delete() error { return os.Remove(s.path) }
