package blocks

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/whoasked/whoasked/internal/gate"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/pattern"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/schema"
)

const (
	lookBack = 30 * 24 * time.Hour
	// A preview reads mostPages of pageSize calls at most, the newest first.
	mostPages, pageSize = 5, 1000
	mostExamples        = 5
	mostTargets         = 3
)

// Log is the stored calls that one reader may see.
type Log struct {
	Store *store.Store
	// Agents, unless nil, are the only agents that are read.
	Agents []string
}

// Preview holds a scope against the last 30 days' calls. Its target must be pseudonymised as theirs are.
func (l Log) Preview(ctx context.Context, scope record.Scope) (record.Preview, error) {
	p := record.Preview{Scope: scope, Since: time.Now().UTC().Add(-lookBack).Truncate(time.Second)}
	f := candidates(scope)
	f.Agents, f.Since = l.Agents, p.Since
	sessions := map[[2]string]bool{}
	var ran, others []record.Hit
	for pages := 1; ; pages++ {
		page, err := l.Store.Events(ctx, f)
		if err != nil {
			return p, err
		}
		for _, r := range page.Items {
			if !gate.Hits(record.Revocation{Scope: scope}, &r) {
				continue
			}
			p.Calls++
			sessions[[2]string{r.Agent, r.Session}] = true
			examples := &others
			if r.Fate == record.Ran || r.Fate == record.Approved {
				p.Ran, examples = p.Ran+1, &ran
			}
			if len(*examples) < mostExamples {
				*examples = append(*examples, record.Hit{Agent: r.Agent, Session: r.Session, Action: r.ID, User: r.User, Tool: r.Tool,
					Targets: r.Targets[:min(len(r.Targets), mostTargets)], Fate: r.Fate, Received: r.Received})
			}
		}
		if f.Cursor = page.Next; page.Next == "" {
			break
		} else if pages == mostPages {
			p.More, p.Since = true, page.Items[len(page.Items)-1].Received
			break
		}
	}
	p.Sessions, p.Examples = len(sessions), slices.Concat(ran, others)
	p.Examples = p.Examples[:min(len(p.Examples), mostExamples)]
	return p, nil
}

// candidates lets the store leave out most of the calls that the scope cannot cover.
func candidates(scope record.Scope) store.Filter {
	f := store.Filter{Type: string(schema.Action), Agent: scope.Agent, Session: scope.Session, NewestFirst: true, Limit: pageSize}
	if plain(scope.Tool) {
		f.Tool = scope.Tool
	}
	switch target := scope.Target; {
	case strings.Contains(target, "://"):
		if host := hostOf(record.Target{Kind: "url", Value: target}); plain(host) {
			f.Target = host
		}
	case isPseudonym(target), plain(target) && strings.Contains(target, ".") && !strings.ContainsAny(target, "/:"):
		f.Target = target
	case !strings.ContainsAny(target, `[{`):
		for word := range strings.FieldsFuncSeq(target, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if len(word) > len(f.Text) {
				f.Text = word
			}
		}
	}
	return f
}

func plain(text string) bool { return !pattern.Wild(text) && !strings.Contains(text, "?") }
