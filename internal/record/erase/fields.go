package erase

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/record"
)

// Every plain string is searched, so a field that is added later is too. Times, numbers and types such as
// schema.Ruling are not, nor these fields of ours: erasing "deny" must not change what was decided.
var ours = []string{
	"Digest", "Policy", "Row", "Rule", "Result", "Error", "Incident", "Approval", "ApprovalID", "Excepted", "JSON",
	"Target.Kind", "Target.From", "Part.Kind", "Value.Kind", "Rows", "Finding.ID", "Revocation.ID", "HeldCall.ID", "Incident.ID", "Revocations",
}

// written are the fields that a person or an agent filled. In a user's own records they go whole.
var written = []string{
	"Text", "Asked", "HeldCall.Request", "Cwd", "Origin", "Excerpt", "Reason", "Summary", "Message", "Note", "Exception",
	"Value", "Target", "Targets", "Args", "Attrs", "Parent", "Author",
}

// Record erases from a record, and reports whether that changed it. A tombstone is evidence of an erasure, and stays.
func (e *Eraser) Record(r *record.Record) bool {
	if r.Type == record.Erasure {
		return false
	}
	changed := e.Fields(r, r.User)
	if changed {
		r.JSON = ""
	}
	return changed
}

// Fields erases from what a pointer points to, which belongs to a user's session. It must share nothing that has to stay.
func (e *Eraser) Fields(pointer any, user string) bool {
	theirs := e.User && user != "" && (strings.EqualFold(user, e.Value) || user == e.Pseudonym)
	return walker{e, theirs}.value(reflect.ValueOf(pointer), false)
}

type walker struct {
	*Eraser
	theirs bool
}

func (w walker) text(text string, whole bool) string {
	if whole && text != "" {
		return Mark
	}
	return w.Text(text)
}

func (w walker) value(v reflect.Value, whole bool) (changed bool) {
	switch field := v.Interface().(type) {
	case string:
		v.SetString(w.text(field, whole))
		return v.String() != field
	case json.RawMessage:
		after := rewriteJSON(field, w.Text, true)
		if whole && len(field) > 0 {
			after = []byte("{}")
		}
		v.SetBytes(after)
		return !bytes.Equal(after, field)
	case map[string]string:
		after := map[string]string{}
		for key, value := range field {
			newKey, newValue := w.Text(key), w.text(value, whole)
			after[newKey], changed = newValue, changed || newKey != key || newValue != value
		}
		if changed {
			v.Set(reflect.ValueOf(after))
		}
		return changed
	}
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && w.value(v.Elem(), whole)
	case reflect.Slice:
		for i := range v.Len() {
			changed = w.value(v.Index(i), whole) || changed
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			among := func(names []string) bool {
				return slices.Contains(names, field.Name) || slices.Contains(names, v.Type().Name()+"."+field.Name)
			}
			if field.IsExported() && (field.Anonymous || !among(ours)) {
				changed = w.value(value, w.theirs && among(written)) || changed
			}
		}
	}
	return changed
}
