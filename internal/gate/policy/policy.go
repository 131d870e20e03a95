// Package policy turns the configuration and the operator's rule files into
// everything that decides a verdict, under one digest.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/redact"
	"github.com/whoasked/whoasked/schema"
)

// Policy is immutable. A reload makes a new one.
type Policy struct {
	Config   *config.Config
	Engine   *detectors.Engine
	Redactor *redact.Redactor
	Keys     *keyring.Keyring
	// Document is the JSON that Digest stands for. It holds no credentials.
	Document string
	Digest   string
}

// Load reads the rule files that the configuration names.
func Load(settings *config.Config, keys *keyring.Keyring) (*Policy, error) {
	files, err := ReadRules(settings.Rules)
	if err != nil {
		return nil, err
	}
	engine, err := detectors.New(detectors.Config{Domains: settings.Organization.Domains, Files: files})
	if err != nil {
		return nil, err
	}
	redactor, err := NewRedactor(settings.Redaction, keys)
	if err != nil {
		return nil, err
	}
	document, err := describe(settings, engine, files)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(document)
	return &Policy{settings, engine, redactor, keys, string(document), hex.EncodeToString(sum[:8])}, nil
}

// NewRedactor keys a redactor from the keyring.
func NewRedactor(settings config.Redaction, keys *keyring.Keyring) (*redact.Redactor, error) {
	list, err := config.Secret(settings.LiteralsFile, "")
	if err != nil {
		return nil, fmt.Errorf("redaction.literals_file: %w", err)
	}
	var literals []string
	for line := range strings.Lines(list) {
		if literal := strings.TrimSpace(line); literal != "" {
			literals = append(literals, literal)
		}
	}
	all := keys.DeriveAll(keyring.Fingerprints)
	redactor, err := redact.New(redact.Options{
		Key: all[0], OldKeys: all[1:],
		Patterns: settings.Patterns, Literals: literals, Exceptions: settings.Exceptions, Personal: settings.Personal,
	})
	if err != nil {
		return nil, fmt.Errorf("redaction: %w", err)
	}
	return redactor, nil
}

// ReadRules reads the named files, and the YAML files in the named folders.
func ReadRules(paths []string) ([]detectors.File, error) {
	var files []detectors.File
	for _, path := range paths {
		names := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			names = nil
			for _, entry := range entries {
				name := entry.Name()
				if ext := strings.ToLower(filepath.Ext(name)); (ext == ".yaml" || ext == ".yml") && name[0] != '.' {
					names = append(names, filepath.Join(path, name))
				}
			}
		}
		for _, name := range names {
			data, err := config.ReadText(name)
			if err != nil {
				return nil, fmt.Errorf("reading rules: %w", err)
			}
			files = append(files, detectors.File{Name: filepath.Base(name), Data: data})
		}
	}
	return files, nil
}

func describe(settings *config.Config, engine *detectors.Engine, files []detectors.File) ([]byte, error) {
	type agent struct {
		Name         string         `json:"name"`
		Profile      config.Profile `json:"profile,omitzero"`
		AllowObserve *bool          `json:"allow_observe,omitzero"`
		Capture      config.Capture `json:"capture,omitzero"`
		Requester    string         `json:"requester,omitzero"`
		ApprovalTTL  string         `json:"approval_ttl,omitzero"`
		Ceiling      []schema.Grant `json:"ceiling,omitzero"`
	}
	var agents []agent
	fallback := config.Agent{Name: "*", Profile: settings.Profile, AllowObserve: settings.AllowObserve, Capture: settings.Capture, Approvals: settings.Approvals}
	for _, a := range append(append([]config.Agent{}, settings.Agents...), fallback) {
		entry := agent{Name: a.Name, Profile: a.Profile, AllowObserve: a.AllowObserve, Capture: a.Capture, Requester: a.Requester, Ceiling: a.Ceiling}
		if a.Approvals.TTL != 0 {
			entry.ApprovalTTL = time.Duration(a.Approvals.TTL).String()
		}
		agents = append(agents, entry)
	}
	rules := []map[string]string{}
	for _, file := range files {
		rules = append(rules, map[string]string{"file": file.Name, "text": string(file.Data)})
	}
	return json.Marshal(map[string]any{
		"detectors": engine.Digest(),
		"domains":   settings.Organization.Domains,
		"agents":    agents,
		"rules":     rules,
		"redaction": map[string][]string{
			"patterns": settings.Redaction.Patterns, "exceptions": settings.Redaction.Exceptions, "personal": settings.Redaction.Personal,
		},
	}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
