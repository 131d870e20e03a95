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

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/redact"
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
	// Saved are the exceptions that were added through the API.
	Saved []record.Exception

	fromFiles *detectors.Engine
	files     []detectors.File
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
	p := &Policy{Config: settings, Redactor: redactor, Keys: keys, fromFiles: engine, files: files}
	return p.WithSaved(nil)
}

// WithSaved returns the policy of the same files, with these saved exceptions in place of any others.
func (p *Policy) WithSaved(saved []record.Exception) (_ *Policy, err error) {
	next := *p
	if next.Engine, err = p.fromFiles.With(saved); err != nil {
		return nil, err
	}
	next.Saved = saved
	document, err := next.describe()
	sum := sha256.Sum256(document)
	next.Document, next.Digest = string(document), hex.EncodeToString(sum[:8])
	return &next, err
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
