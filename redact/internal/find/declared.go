package find

import (
	"slices"
	"strings"
	"sync"

	"github.com/whoasked/whoasked/redact/internal/outline"
	"github.com/whoasked/whoasked/redact/internal/shape"
)

// declarations are the fields by which an object says that other fields of it are secret.
var declarations = []struct{ keys, values, secret list }{
	// Kubernetes. The items of a list from its API have a type but no kind.
	{" kind ", " secret ", " data stringdata string_data "},
	{" type ", " opaque kubernetes.io/ helm.sh/ bootstrap.kubernetes.io/ ", " data stringdata string_data "},
	// Parameter stores, Azure's templates, Postman's environments.
	{" type ", " securestring secureobject secret ", " value default defaultvalue "},
	// Terraform's outputs, variables and plans; the variables of CI services.
	{" sensitive secret issecret is_secret secured masked ", " true ", " value default "},
	{" after_sensitive ", " true ", " after "},
	{" before_sensitive ", " true ", " before "},
}

// One of these is in the key or the value of every declaration.
var declarationKeywords = []string{"secret", "opaque", "kubernetes.io/", "helm.sh/", "securestring", "secureobject", "sensitive", "secured", "masked"}

var joint = shape.Quote.With(" \t:=>\\")

// declaration notes a place that may declare secrets. The text's outline is read only if there is one.
func (s *scan) declaration(at, end int) int {
	word := shape.Name.Back(s.text, at, at-16)
	before := joint.Back(s.text, word, word-16)
	after := joint.Skip(shape.Clip(s.text, end, 32), end)
	key, value := s.text[max(0, before-4):before], shape.Clip(s.text, after, 4)[after:]
	if strings.EqualFold(key, "kind") || strings.EqualFold(key, "type") || after > end && strings.EqualFold(value, "true") {
		s.needOutline(at)
		s.escapedLine(end)
	}
	if strings.EqualFold(s.text[at:end], "securestring") {
		s.typedRow(at, end)
		s.typedElement(end)
	}
	return end
}

// label notes a secret's name that is itself the value of "name" or "key", since its own value may come first.
func (s *scan) label(start, end int) {
	before := joint.Back(s.text, start, start-16)
	key := s.text[shape.Letter.Back(s.text, before, before-5):before]
	names := strings.EqualFold(key, "name") || strings.EqualFold(key, "key")
	if names && strings.Contains(s.text[before:start], ":") && s.roleOf(s.text[start:end]) > Maybe {
		s.needOutline(start)
		s.escapedLine(end)
	}
}

func (s *scan) needOutline(at int) { s.outlined = append(s.outlined, at) }

// Declared returns the scalars of a document that only other fields of it call secret.
func Declared(document string) []Span {
	s := scan{text: document}
	s.declared()
	return Merge(s.spans)
}

func (s *scan) declared() {
	outline.Read(s.text, s.outlined, &judge{scan: s})
}

// A judge hides what the objects and lists of one outline declare.
type judge struct {
	*scan
	header   []Role // of the latest list that named columns
	pairRole latest[Role]
}

// Keeps reports whether a key plays a part in a declaration.
func (*judge) Keeps(key string) bool { return keptKeys()[key] }

var keptKeys = sync.OnceValue(func() map[string]bool {
	keys := map[string]bool{"name": true, "key": true, "apiversion": true} // the repeat of apiVersion shows where the next manifest starts
	for key := range strings.FieldsSeq(string(fieldKeys + contentKeys + cookieKeys)) {
		keys[key] = true
	}
	for _, d := range declarations {
		for key := range strings.FieldsSeq(string(d.keys + d.secret)) {
			keys[key] = true
		}
	}
	return keys
})

// Object hides the fields that another field declares.
func (j *judge) Object(fields []outline.Field) {
	j.formField(fields)
	j.cookie(fields)
	for _, declaring := range fields {
		if len(declaring.Scalars) != 1 {
			continue
		}
		if declaring.Key == "name" || declaring.Key == "key" {
			j.hidePair(declaring.Scalars[0].In(j.text), fields)
			continue
		}
		value := shape.Clip(declaring.Scalars[0].In(j.text), 0, 32)
		if slash := strings.IndexByte(value, '/'); slash >= 0 {
			value = value[:slash+1]
		}
		for _, d := range declarations {
			if !d.keys.has(declaring.Key) || !d.values.has(strings.ToLower(value)) {
				continue
			}
			for _, field := range fields {
				if d.secret.has(field.Key) {
					j.hideAll(field.Scalars)
				}
			}
		}
	}
}

// hidePair hides the field "value" if name is that of a secret.
func (j *judge) hidePair(name string, fields []outline.Field) {
	for _, field := range fields {
		if field.Key == "value" && len(field.Scalars) == 1 && !field.Scalars[0].Expression && shape.Name.All(name) {
			if shape.Masked(field.Scalars[0].In(j.text)) {
				continue
			}
			j.hideCell(field.Scalars[0], j.pairRole.of(name, columnRole), !code(field.Scalars[0].In(j.text)))
		}
	}
}

func (j *judge) hideAll(scalars []outline.Scalar) {
	for i, scalar := range scalars {
		if scalar.Start == scalar.End {
			continue
		}
		scalars[i].End = scalar.Start // an enclosing object need not judge it again
		if scalar.Many {
			j.addSurrounded(scalar.Start, scalar.End, Secret)
		} else if value := scalar.In(j.text); !scalar.Expression || !code(value) && !shape.Plain(value) {
			j.hideDeclared(scalar.Start, scalar.End, Secret)
		}
	}
}

// hideDeclared hides a value whatever it looks like, but leaves what the detectors
// and approvers must read: sentences, commands, and the host of a URL.
func (s *scan) hideDeclared(start, end int, kind string) {
	value := s.text[start:end]
	if value == "" || standIn(value) || sentence(value) {
		return
	}
	if scheme, rest, isURL := strings.Cut(value, "://"); isURL && shape.Name.All(scheme) {
		if host := strings.IndexAny(rest, "/?"); host >= 0 && slices.ContainsFunc(strings.FieldsFunc(rest[host:], inURL), generatedPart) {
			s.addSurrounded(end-len(rest)+host+1, end, kind)
		}
	} else if !shape.Address(value) || strings.Contains(value, "@") {
		s.addSurrounded(start, end, kind)
	}
}

func inURL(r rune) bool { return strings.ContainsRune("/?&=#", r) }

func generatedPart(part string) bool { return shape.Random(part, 10) }

// sentence reports whether a value has more words than a passphrase, or words around an address.
// Otherwise an order could be kept from the detectors, a short line at a time.
func sentence(value string) bool {
	if !strings.Contains(value, " ") {
		return false
	}
	words := strings.Fields(value)
	return len(words) > 5 && shape.Wordy(value) || slices.ContainsFunc(words, shape.Address)
}

// Header reports whether a list names a secret column.
func (j *judge) Header(cells []outline.Scalar) bool {
	j.header = j.columns(cells)
	return j.header != nil
}

// Row hides the cells under the secret columns.
func (j *judge) Row(cells []outline.Scalar) {
	if len(cells) == len(j.header) {
		for i, role := range j.header {
			j.hideCell(cells[i], role, true)
		}
	}
}

// literal finds the value in "kubectl create secret generic db --from-literal=key=value".
func (s *scan) literal(at, end int) int {
	key := quoteAt(s.text, shape.Blank.Skip(s.text, min(len(s.text), end+1)))
	sign := shape.Name.Skip(shape.Clip(s.text, key, maxName), key)
	before := s.text[max(0, at-nearby):at]
	if !strings.HasPrefix(s.text[sign:], "=") || strings.LastIndex(before, "create secret") <= strings.LastIndex(before, "create configmap") {
		return end
	}
	v := s.valueAt(sign + 1)
	s.hideDeclared(v.start, v.end, Secret)
	return v.end
}
