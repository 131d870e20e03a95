package catalog

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record/act"
)

// Argument is one value of a call, at any depth.
type Argument struct {
	// Top is the argument that it is in, Key the nearest key above it, and Path all of those.
	Top, Key, Path, Value string
	// Number marks one, and Flag a true. Amount says that the key is that of a sum.
	Number, Flag, Amount bool
}

// Arguments flattens a JSON value. Strings that hold JSON are opened, and keys that hold addresses count as values.
func Arguments(args []byte) ([]Argument, error) { return appendArguments(nil, args, Argument{}, 0) }

func appendArguments(list []Argument, args []byte, at Argument, depth int) ([]Argument, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var outer []Argument
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return list, nil
		} else if err != nil {
			return list, err
		}
		switch kind := token.Kind(); kind {
		case '{', '[':
			outer = append(outer, at)
		case '}', ']':
			at, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case '"', '0', 't':
			at.Value, at.Number, at.Flag = token.String(), kind == '0', kind == 't'
			if container, index := decoder.StackIndex(decoder.StackDepth()); container == '{' && index%2 == 1 {
				if strings.Contains(at.Value, "@") && strings.Contains(at.Value, ".") {
					list = append(list, Argument{Top: at.Top, Path: outer[len(outer)-1].Path, Value: at.Value})
				}
				at.Path = text.KeyPath(outer[len(outer)-1].Path, at.Value)
				if at.Key = at.Value; depth == 0 && len(outer) == 1 {
					at.Top = at.Value
				}
				continue
			}
			list = append(list, at)
			if depth == 0 && (strings.HasPrefix(at.Value, `{"`) || strings.HasPrefix(at.Value, `["`) || strings.HasPrefix(at.Value, `[{"`)) && jsontext.Value(at.Value).IsValid() {
				list[len(list)-1] = Argument{Key: "text", Path: at.Path, Value: at.Value}
				if list, err = appendArguments(list, []byte(at.Value), at, depth+1); err != nil {
					return list, err
				}
			}
		}
	}
}

// kindOf returns the kind of target that an argument is, or "" for payload.
func (b *builder) kindOf(entry *Tool, argument Argument, key []string, acts act.Set) target.Kind {
	value := strings.TrimSpace(argument.Value)
	kind, listed := entry.Targets[argument.Key]
	if !listed {
		kind, listed = entry.Targets[argument.Top]
	}
	if value == "" || argument.Flag || !listed && slices.Contains(entry.Payload, argument.Top) {
		return ""
	}
	last := len(key) - 1
	if !listed && last >= 0 {
		if b.is("payload", key[last]) {
			return ""
		}
		// The last word that names a kind decides, except that a user's name is a user and a file's a path.
		for i, word := range slices.Backward(key) {
			if word == "to" && 0 < i && i < last {
				continue // "time_to_live" goes to nobody
			}
			found := b.arguments[strings.TrimSuffix(word, "s")]
			if found == "" {
				found = b.arguments[word]
			}
			if kind == "" || (kind == target.Name || kind == target.ID && found != target.Path && found != target.Email) && found != "" {
				kind = found
			}
		}
		if b.anyIs("measures", key[last:]) {
			kind = ""
		}
	}
	oneWord := !strings.ContainsAny(value, " \n")
	switch {
	case kind == target.Password, kind == target.Key:
	case strings.HasPrefix(value, "data:") || strings.HasPrefix(value, "about:"):
		return ""
	case strings.Contains(value, "://") && (oneWord || kind == target.URL), strings.HasPrefix(value, "www.") && oneWord && kind != target.Path:
		return target.URL
	case kind == target.URL || kind == target.Host:
		if isAnchored(value) && !strings.HasPrefix(value, "//") {
			return target.Path
		}
	case kind == target.Path:
	case kind == target.Name && !oneWord && b.Traits.Has(Form): // a field's label, which may show an example
	case strings.Contains(value, "@") && (oneWord || kind != "" || strings.HasSuffix(value, ">")) && len(target.ParseEmails(value)) > 0:
		return target.Email
	case target.LooksLikeAccount(strings.TrimPrefix(value, "+")) && (kind == target.User || !text.Digit(value[0])), kind == target.User && acts.Has(act.Pay):
		return target.Account
	case kind == target.User && oneWord && target.LooksLikeHost(value):
		return target.Host
	case (kind == target.User || kind == target.Email) && target.ShapeOf(value) == target.Postal:
		return ""
	case kind == target.Email:
		return target.User
	case kind == "" && oneWord && len(value) > 1 && (value[0] == '/' || value[0] == '~'):
		return target.Path
	}
	return kind
}
