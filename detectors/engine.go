// Package detectors decides who asked for an action: events in, findings out.
// It does no I/O and reads no clock.
package detectors

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/passage"
	"github.com/whoasked/whoasked/detectors/internal/recent"
	"github.com/whoasked/whoasked/detectors/internal/rulebook"
	"github.com/whoasked/whoasked/detectors/internal/session"
	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/internal/config/budget"
)

//go:embed data/*.yaml
var builtIn embed.FS

// File is one of an operator's YAML files.
type File struct {
	Name string
	Data []byte
}

// Config is what an operator adds to the built-in data.
type Config struct {
	// Domains are the organisation's own.
	Domains []string
	Files   []File
}

// Engine judges events. It is safe for concurrent use.
type Engine struct {
	book    *rulebook.Book
	domains []string
	digest  string
	prompts recent.Cache[*session.Mandate]
	sources passage.Cache
}

// New builds an engine. An error names the file and what is wrong in it.
func New(config Config) (*Engine, error) {
	e, sum := &Engine{}, sha256.New()
	for _, domain := range config.Domains {
		e.domains = append(e.domains, target.NormalHost(strings.TrimPrefix(domain, "@")))
	}
	fmt.Fprintf(sum, "%q", e.domains)

	var files []rulebook.File
	names, _ := fs.Glob(builtIn, "data/*.yaml")
	for _, name := range names {
		data, _ := builtIn.ReadFile(name)
		files = append(files, rulebook.File{Name: name, Data: data})
	}
	for _, file := range config.Files {
		files = append(files, rulebook.File{Name: file.Name, Data: file.Data, Operator: true})
	}
	for _, file := range files {
		fmt.Fprintf(sum, "%d\n%s", len(file.Data), file.Data)
	}
	var err error
	if e.book, err = rulebook.Load(files); err != nil {
		return nil, err
	}
	e.digest = hex.EncodeToString(sum.Sum(nil))
	return e, nil
}

// Digest identifies the built-in data and the Config.
func (e *Engine) Digest() string { return e.digest }

// Budgets are those of the operator's files. The gate keeps their counts.
func (e *Engine) Budgets() budget.Budgets { return e.book.Budgets }
