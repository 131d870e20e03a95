package api

import (
	"cmp"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

func TestDescriptionHasExactlyTheRoutes(t *testing.T) {
	doc, err := openapi3.NewLoader().LoadFromData(description)
	if err == nil {
		err = doc.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	described := map[string]*openapi3.Operation{}
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.Security == nil || operation.Extensions["x-role"] == string(anyone) { // the others are not in the table
				described[method+" "+path] = operation
			}
		}
	}
	for _, r := range new(Server).routes() {
		operation := described[r.pattern]
		switch delete(described, r.pattern); {
		case operation == nil:
			t.Errorf("add %s to openapi.yaml", r.pattern)
		case operation.Extensions["x-role"] != cmp.Or(string(r.role), "any") || operation.Responses.Status(r.status) == nil:
			t.Errorf("%s needs the role %q and answers %d, which openapi.yaml does not say", r.pattern, r.role, r.status)
		}
	}
	for pattern := range described {
		t.Errorf("openapi.yaml has %s, and the server does not", pattern)
	}
}
