package policy

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/whoasked/whoasked/detectors"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/schema"
)

// document is a policy as the audit log holds it. It is a stored format, and the order of its fields is part of the digest.
type document struct {
	// Agents ends with the settings for all others.
	Agents    []agent             `json:"agents"`
	Detectors string              `json:"detectors"`
	Domains   []string            `json:"domains"`
	Redaction map[string][]string `json:"redaction"`
	Rules     []rulesFile         `json:"rules"`
	Saved     []record.Exception  `json:"saved,omitempty"`
	Groups    []config.Group      `json:"groups,omitempty"`
	Review    *reviewer           `json:"review,omitzero"`
}

type reviewer struct {
	Model  string            `json:"model"`
	Mode   config.ReviewMode `json:"mode"`
	Agents []string          `json:"agents,omitempty"`
}

type agent struct {
	Name          string         `json:"name"`
	Profile       config.Profile `json:"profile,omitzero"`
	AllowObserve  *bool          `json:"allow_observe,omitzero"`
	Capture       config.Capture `json:"capture,omitzero"`
	Requester     string         `json:"requester,omitzero"`
	ApprovalTTL   string         `json:"approval_ttl,omitzero"`
	Ceiling       []schema.Grant `json:"ceiling,omitzero"`
	ForbidOwn     *bool          `json:"forbid_own,omitzero"`
	OwnerRestores bool           `json:"owner_restores,omitzero"`
}

type rulesFile struct {
	File string `json:"file"`
	Text string `json:"text"`
}

func (p *Policy) describe() ([]byte, error) {
	settings := p.Config
	d := document{
		Detectors: p.fromFiles.Digest(), Domains: settings.Organization.Domains, Saved: p.Saved, Groups: settings.Groups,
		Redaction: map[string][]string{
			"patterns": settings.Redaction.Patterns, "exceptions": settings.Redaction.Exceptions, "personal": settings.Redaction.Personal,
		},
	}
	if review := settings.Review; review.On() {
		d.Review = &reviewer{review.Model, review.Mode, review.Agents}
	}
	fallback := config.Agent{Name: "*", Profile: settings.Profile, AllowObserve: settings.AllowObserve, Capture: settings.Capture, Approvals: settings.Approvals}
	for _, a := range append(slices.Clip(settings.Agents), fallback) {
		entry := agent{Name: a.Name, Profile: a.Profile, AllowObserve: a.AllowObserve, Capture: a.Capture, Requester: a.Requester, Ceiling: a.Ceiling}
		entry.ForbidOwn, entry.OwnerRestores = a.Approvals.ForbidOwn, a.OwnerRestores
		if a.Approvals.TTL != 0 {
			entry.ApprovalTTL = time.Duration(a.Approvals.TTL).String()
		}
		d.Agents = append(d.Agents, entry)
	}
	for _, file := range p.files {
		d.Rules = append(d.Rules, rulesFile{file.Name, string(file.Data)})
	}
	return json.Marshal(d, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// Archive rebuilds past policies from the audit log. They can judge, but have no keys and cannot redact.
// Those with the same files share an engine. The zero value is ready.
type Archive struct{ engines map[string]*detectors.Engine }

// Read takes a record of the type policy.
func (a *Archive) Read(r *record.Record) (_ *Policy, err error) {
	var d document
	if json.Unmarshal([]byte(r.Text), &d) != nil || len(d.Agents) == 0 {
		return nil, errors.New("the stored policy cannot be read")
	}
	all := d.Agents[len(d.Agents)-1]
	p := &Policy{Document: r.Text, Digest: r.Digest, Saved: d.Saved, Config: &config.Config{Profile: all.Profile, Capture: all.Capture}}
	p.Config.Organization.Domains = d.Domains
	for _, a := range d.Agents {
		p.Config.Agents = append(p.Config.Agents, config.Agent{Name: a.Name, Profile: a.Profile, Capture: a.Capture, Requester: a.Requester, Ceiling: a.Ceiling})
	}
	for _, file := range d.Rules {
		p.files = append(p.files, detectors.File{Name: file.File, Data: []byte(file.Text)})
	}
	key := fmt.Sprintf("%s %q", d.Detectors, d.Rules)
	if p.fromFiles = a.engines[key]; p.fromFiles == nil {
		if p.fromFiles, err = detectors.New(detectors.Config{Domains: d.Domains, Files: p.files}); err != nil {
			return nil, err
		}
		if a.engines == nil {
			a.engines = map[string]*detectors.Engine{}
		}
		a.engines[key] = p.fromFiles
	}
	p.Engine, err = p.fromFiles.With(d.Saved)
	return p, err
}
