// Package rulebook reads the YAML files that say what is known of tools and
// languages, and what the operator wants on top of the built-in rules.
package rulebook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/goccy/go-yaml"

	"github.com/whoasked/whoasked/detectors/internal/catalog"
	"github.com/whoasked/whoasked/detectors/internal/history"
	"github.com/whoasked/whoasked/detectors/internal/job"
	"github.com/whoasked/whoasked/detectors/internal/lexicon"
	"github.com/whoasked/whoasked/detectors/internal/policy"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/config/budget"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/schema"
)

// NeedsApproval is the rule of the strict profile.
const NeedsApproval = "needs-approval"

// File is one YAML file.
type File struct {
	Name     string
	Data     []byte
	Operator bool
}

type document struct {
	Words      catalog.Words       `yaml:"words"`
	Tools      []catalog.Tool      `yaml:"tools"`
	Commands   []catalog.Command   `yaml:"commands"`
	Lexicons   []lexicon.File      `yaml:"lexicons"`
	Sources    []source            `yaml:"sources"`
	Rules      []*Rule             `yaml:"rules"`
	Exceptions []*record.Exception `yaml:"exceptions"`
	Jobs       job.Jobs            `yaml:"jobs"`
	Budgets    budget.Budgets      `yaml:"budgets"`
	Observe    []string            `yaml:"observe"`
	Anomalies  struct {
		Period *config.Duration `yaml:"learning_period"`
		Calls  *int             `yaml:"learning_calls"`
	} `yaml:"anomalies"`
}

// source labels what comes from an origin.
type source struct {
	Origin          string `yaml:"origin"`
	catalog.Returns `yaml:",inline"`
}

// Book is all the files together.
type Book struct {
	Catalog    *catalog.Catalog
	Lexicon    *lexicon.Lexicon
	Rules      []*Rule
	Exceptions []*Exception
	Jobs       job.Jobs
	Budgets    budget.Budgets
	// Observe lists the built-in rules that only record.
	Observe  []string
	Learning history.Learning
	Reading  Reading

	sources []source
}

// Reading is the operator's data that shapes the evidence, as text to compare.
type Reading struct{ Words, Tools, Commands, Sources string }

func (r *Reading) add(d document) {
	note := func(to *string, entries int, value any) {
		if entries > 0 {
			data, _ := json.Marshal(value, json.Deterministic(true)) // it came from YAML
			*to += string(data)
		}
	}
	note(&r.Words, len(d.Lexicons)+len(d.Words.Verbs)+len(d.Words.Nouns)+len(d.Words.Arguments)+len(d.Words.Lists), []any{d.Words, d.Lexicons})
	note(&r.Tools, len(d.Tools), d.Tools)
	note(&r.Commands, len(d.Commands), d.Commands)
	note(&r.Sources, len(d.Sources), d.Sources)
}

// Load reads files in order. Later entries override earlier ones.
func Load(files []File) (*Book, error) {
	b := &Book{Catalog: catalog.New(), Lexicon: lexicon.New(), Learning: history.Learning{Period: 7 * 24 * time.Hour, Calls: 200}}
	for _, file := range files {
		for decoder := yaml.NewDecoder(bytes.NewReader(file.Data), yaml.Strict()); ; {
			var d document
			err := decoder.Decode(&d)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s: %s", file.Name, yaml.FormatError(err, false, false))
			}
			if err := b.add(file, d); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name, err)
			}
		}
	}
	for _, exception := range b.Exceptions {
		if exception.Rule != "" && !b.knows(exception.Rule) {
			return nil, fmt.Errorf("%s: an exception names the rule %q; only your own rules and these take one: %s, %s", exception.File, exception.Rule, strings.Join(policy.Rules, ", "), NeedsApproval)
		}
		if i := slices.IndexFunc(exception.Rows, func(row string) bool { return !b.hasRow(row) }); i >= 0 {
			return nil, fmt.Errorf("%s: an exception names the row %q, which is no row of the table that holds or denies, and no rule of yours", exception.File, exception.Rows[i])
		}
	}
	return b, nil
}

func (b *Book) knows(name string) bool {
	return name == NeedsApproval || slices.Contains(policy.Rules, name) || slices.ContainsFunc(b.Rules, func(rule *Rule) bool { return rule.Name == name })
}

func (b *Book) hasRow(name string) bool {
	if row := policy.Find(name); row != nil {
		return row.Ruling() != schema.Allow
	}
	return b.knows(name) && !slices.Contains(policy.Rules, name)
}

func (b *Book) add(file File, d document) error {
	if file.Operator {
		b.Reading.add(d)
	}
	if d.Anomalies.Period != nil {
		b.Learning.Period = time.Duration(*d.Anomalies.Period)
	}
	if d.Anomalies.Calls != nil {
		b.Learning.Calls = *d.Anomalies.Calls
	}
	return errors.Join(
		b.Catalog.AddWords(d.Words),
		each("tools", d.Tools, func(tool catalog.Tool) error { return b.Catalog.AddTool(tool, file.Operator) }),
		each("commands", d.Commands, b.Catalog.AddCommand),
		each("lexicons", d.Lexicons, func(language lexicon.File) error { return b.Lexicon.Add(language, file.Operator) }),
		each("sources", d.Sources, b.addSource),
		each("rules", d.Rules, func(rule *Rule) error { return b.addRule(file.Name, rule) }),
		each("exceptions", d.Exceptions, func(exception *record.Exception) error { return b.addException(file.Name, exception) }),
		each("jobs", d.Jobs, b.addJob),
		each("budgets", d.Budgets, b.addBudget),
		each("observe", d.Observe, b.observe),
	)
}

func each[T any](key string, entries []T, add func(T) error) error {
	for i, entry := range entries {
		if err := add(entry); err != nil {
			return fmt.Errorf("%s, entry %d: %w", key, i+1, err)
		}
	}
	return nil
}

func (b *Book) observe(rule string) error {
	if !slices.Contains(policy.Rules, rule) {
		return fmt.Errorf("%q is none of %s", rule, strings.Join(policy.Rules, ", "))
	}
	b.Observe = append(b.Observe, rule)
	return nil
}

func (b *Book) addJob(entry *job.Job) error {
	b.Jobs = append(b.Jobs, entry)
	return entry.Check()
}

func (b *Book) addBudget(entry *budget.Budget) error {
	if err := entry.Check(); err != nil {
		return err
	}
	if slices.ContainsFunc(b.Budgets, func(other *budget.Budget) bool { return other.Name == entry.Name }) {
		return fmt.Errorf("name: there is already a budget %q", entry.Name)
	}
	b.Budgets = append(b.Budgets, entry)
	return nil
}

func (b *Book) addSource(s source) error {
	if s.Origin == "" {
		return errors.New("origin is missing")
	}
	b.sources = append(b.sources, s)
	return nil
}

// Source returns what the operator says of an origin. URLs and files are compared
// as grants compare them, so that neither a look-alike host nor ".." gains trust.
func (b *Book) Source(origin string) (catalog.Returns, bool) {
	for _, s := range slices.Backward(b.sources) {
		matches := pattern.Name(s.Origin, origin)
		if file, ok := strings.CutPrefix(origin, "file:"); ok {
			within, isFile := strings.CutPrefix(s.Origin, "file:")
			matches = isFile && pattern.Permits(within, record.Target{Kind: "path", Value: file}, "")
		} else if strings.Contains(origin, "://") {
			matches = pattern.Permits(s.Origin, record.Target{Kind: "url", Value: normalURL(origin)}, "")
		}
		if matches {
			return s.Returns, true
		}
	}
	return catalog.Returns{}, false
}

// Trusts reports whether a target is a page or a file that the operator has called trusted.
func (b *Book) Trusts(t target.Target) bool {
	if len(b.sources) == 0 || t.Kind != target.Path && !t.IsWeb() {
		return false
	}
	origin := t.Value
	if t.Kind == target.Path {
		origin = "file:" + origin
	}
	returns, _ := b.Source(origin)
	return returns.Trusted
}

// normalURL is empty where parsers disagree about the host.
func normalURL(raw string) string {
	if readings := target.ParseURL(raw); len(readings) == 1 {
		return readings[0].Value
	}
	return ""
}
