package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSignInSettingsThatCouldNotWorkOrWouldGiveTooMuch(t *testing.T) {
	const provider = "sign_in: {issuer: https://login.example.com, client_id: c}\n"
	for text, want := range map[string]string{
		"groups: [{name: a, role: admin}]":                          "issuer is missing",
		"agents: [{name: a, owner_restores: true}]":                 "issuer is missing",
		"sign_in: {issuer: http://login.example.com, client_id: c}": "must be an https URL",
		provider:                         "needs groups",
		provider + "groups: [{name: a}]": "role must be",
		provider + "groups: [{name: a, role: agent}]":              "role must be",
		provider + "groups: [{name: a, role: admin, agents: [x]}]": "can limit only",
		provider + "groups: [{name: a, role: viewer, agents: []}]": "leave the key out",
	} {
		file := filepath.Join(t.TempDir(), "whoasked.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
