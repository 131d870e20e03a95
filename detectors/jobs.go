package detectors

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/whoasked/whoasked/detectors/internal/job"
)

// Learner works out agents' jobs from their judged calls. The zero value is ready.
type Learner struct{ job.Learner }

// LearnedFrom are the types of record that a Learner needs.
var LearnedFrom = job.Types

// JobDraft is what recurs in one agent's calls and is not in its job yet.
type JobDraft = job.Draft

// Learned ends a learner's work. It returns what this engine's jobs lack, which is all of a job for an agent without one.
func (e *Engine) Learned(l *Learner) []*JobDraft { return l.Drafts(e.book.Jobs) }

// JobsFile writes drafts as a rules file.
func JobsFile(drafts ...*JobDraft) string { return job.File(drafts) }

// HasJob reports whether a rules file gives the agent a job.
func (e *Engine) HasJob(agent string) bool { return e.book.Jobs.Has(agent) }

// WithJobs returns an engine that has the drafts too.
func (e *Engine) WithJobs(drafts ...*JobDraft) *Engine {
	book := *e.book
	book.Jobs = slices.Clip(book.Jobs)
	for _, draft := range drafts {
		book.Jobs = append(book.Jobs, &draft.Job)
	}
	return &Engine{book: &book, domains: e.domains, digest: fmt.Sprintf("%x", sha256.Sum256([]byte(e.digest+job.File(drafts))))}
}
