package schema_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/whoasked/whoasked/schema"
)

// published returns a check of an event against the JSON Schema.
func published(t testing.TB) func(event []byte) error {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiled, err := compiler.Compile("event.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(event []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(event))
		if err != nil {
			return err
		}
		return compiled.Validate(value)
	}
}

func examples(t testing.TB, folder string) map[string][]byte {
	names, _ := filepath.Glob(filepath.Join("examples", folder, "*.json"))
	if len(names) == 0 {
		t.Fatalf("no %s examples", folder)
	}
	files := map[string][]byte{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(name)] = data
	}
	return files
}

func TestValidExamples(t *testing.T) {
	validate := published(t)
	for name, event := range examples(t, "valid") {
		if _, err := schema.Parse(event); err != nil {
			t.Errorf("%s: Parse: %v", name, err)
		}
		if err := validate(event); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestInvalidExamples(t *testing.T) {
	validate := published(t)
	for name, data := range examples(t, "invalid") {
		var example struct {
			Field        string
			BeyondSchema bool `json:"beyond_schema"`
			Event        json.RawMessage
		}
		if err := json.Unmarshal(data, &example); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, err := schema.Parse(example.Event)
		if refusal, ok := errors.AsType[*schema.Error](err); !ok || !strings.HasPrefix(refusal.Error(), example.Field+": ") {
			t.Errorf("%s: got %v, want an error about %s", name, err, example.Field)
		}
		if err := validate(example.Event); (err == nil) != example.BeyondSchema {
			t.Errorf("%s: the JSON Schema says %v", name, err)
		}
	}
}
