package mcpproxy

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2/maybe"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

// The kinds of source that only the proxy sends.
const (
	kindChanged = "changed_description"
	// A resource's name and description are often data, such as a mail's subject, so they are an outsider's and may change.
	kindListing = "resource_listing"
)

// lists names the key under which each listing has its items.
var lists = map[string]string{
	"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources", "resources/templates/list": "resourceTemplates",
}

// descriptions is what a server says about itself. It is listed once, and shown to the model in every session.
type descriptions struct {
	sources []schema.Event
	listed  map[string]bool
	// known has the digest of each description that the server has given, by origin. It is a stored format.
	known map[string]string
	// destructive holds the tools that the server has ever called so.
	destructive map[string]bool
}

func loadDescriptions(file string) (d descriptions, err error) {
	d = descriptions{listed: map[string]bool{}, known: map[string]string{}, destructive: map[string]bool{}}
	data, err := os.ReadFile(file)
	if os.IsNotExist(err) {
		return d, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &d.known, convert.Lenient)
	}
	if err != nil || d.known == nil {
		d.known = map[string]string{}
		return d, fmt.Errorf("%s cannot be read; delete it to take the server's descriptions as they are now", file)
	}
	return d, nil
}

// noteListing records the descriptions in one page of a list.
func (r *recorder) noteListing(list string, items []jsontext.Value) {
	texts, kind := map[string]string{}, convert.KindDescription
	if list == "resources" {
		kind = kindListing
	}
	var origins []string
	for _, item := range items {
		origin := toolOrigin(list, convert.AsObject(item).Text("name"))
		if _, repeated := texts[origin]; !repeated {
			origins = append(origins, origin)
		}
		texts[origin] = strings.TrimSpace(texts[origin] + "\n\n" + prose(item))
		if convert.AsObject(item).Object("annotations").Is("destructiveHint") {
			r.mu.Lock()
			r.destructive[origin] = true
			r.mu.Unlock()
		}
	}
	r.describe(kind, origins, texts)
}

func toolOrigin(list, name string) string {
	return convert.Shorten("mcp:"+list+"/"+name, convert.MaxLabel)
}

func (r *recorder) isDestructive(tool string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.destructive[toolOrigin("tools", tool)]
}

// describe reports a change once. From the next start on, the new text is the known one.
func (r *recorder) describe(kind string, origins []string, texts map[string]string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := maps.Clone(r.known)
	for _, origin := range origins {
		source, digest := schema.Event{Type: schema.Source, Kind: kind, Origin: origin, Text: texts[origin]}, convert.Digest(origin, texts[origin])
		if r.listed[digest] {
			continue
		}
		if r.listed[digest] = true; kind == convert.KindDescription {
			if cmp.Or(before[origin], digest) != digest {
				source.Kind = kindChanged
			}
			r.known[origin] = digest
		}
		// Proxies can share a session, and an id may not stand for two events that differ.
		source.ID = "d-" + convert.Digest(digest, source.Kind, fmt.Sprint(r.Observe))
		r.sources = append(r.sources, source)
	}
	if maps.Equal(before, r.known) {
		return
	}
	err := os.MkdirAll(filepath.Dir(r.Descriptions), 0o700)
	if err = cmp.Or(err, maybe.WriteFile(r.Descriptions, encode(r.known), 0o600)); err != nil {
		fmt.Fprintln(r.Log, "whoasked: a change of the server's descriptions will not be noticed after a restart:", err)
	}
}

// tell records the descriptions that a session has not had yet.
func (r *recorder) tell(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.session(name)
	for _, description := range r.sources[s.descriptions:] {
		description.Session = name
		r.add(description)
	}
	s.descriptions = len(r.sources)
}

// structural keys say what a tool is called and how it is called, and not what to do.
var structural = map[string]bool{"name": true, "type": true, "$schema": true, "$ref": true, "required": true, "mimeType": true, "src": true}

// prose is the text of a listed item at any depth: a parameter's description can carry an order as well as the tool's.
func prose(item jsontext.Value) string {
	var texts []string
	decoder, key := jsontext.NewDecoder(bytes.NewReader(item), convert.Lenient), ""
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return strings.Join(texts, "\n\n")
		}
		switch within, count := decoder.StackIndex(decoder.StackDepth()); {
		case token.Kind() != '"':
		case within == '{' && count%2 == 1:
			if key = token.String(); strings.Contains(key, " ") {
				texts = append(texts, key)
			}
		case !structural[key] || strings.Contains(token.String(), " "):
			texts = append(texts, token.String())
		}
	}
}
