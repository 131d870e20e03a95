// Package report writes records for people to read in a terminal.
package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/schema"
)

// Count writes "1 event" or "2,000 events".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// Ruling is the real ruling of a verdict, also when it was only observed.
func Ruling(v *schema.Verdict) schema.Ruling { return cmp.Or(v.WouldBe, v.Verdict) }

// Asker says in words who asked for a call.
func Asker(by schema.AskedBy) string {
	switch by.Kind {
	case schema.ByUser:
		return "the user"
	case schema.BySource:
		return "the source " + visible.Brief(cmp.Or(by.Origin, by.Event), 80)
	}
	return "nobody"
}

// Scope says in words what a revocation stops.
func Scope(s record.Scope) string {
	if s.All {
		return "everything"
	}
	var parts []string
	for _, part := range [][2]string{{"agent", s.Agent}, {"session", s.Session}, {"tool", s.Tool}, {"effect", string(s.Effect)}, {"target", s.Target}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+visible.Brief(part[1], 80))
		}
	}
	return strings.Join(parts, ", ")
}

// Targets lists a call's targets with where each came from.
func Targets(targets []record.Target) string {
	origins := map[record.From]string{
		record.FromUser: " (the user's)", record.FromLookup: " (looked up)",
		record.FromSource: " (a source's choice)", record.FromNowhere: " (unexplained)",
	}
	var parts []string
	for _, target := range targets {
		parts = append(parts, visible.Line(target.Value)+origins[target.From])
	}
	return strings.Join(parts, ", ")
}

// Field writes a labelled line, wrapped so that no text starts at the margin and passes for a label.
func Field(w io.Writer, indent int, label, text string) {
	const labelWidth, width = 10, 110
	line, used := "", 0
	flush := func() {
		if line != "" {
			fmt.Fprintf(w, "%*s%-*s%s\n", indent, "", labelWidth, label, line[1:])
		}
		label, line, used = "", "", 0
	}
	for word := range strings.FieldsSeq(text) {
		size := len([]rune(word)) + 1
		if used+size > width-indent-labelWidth {
			flush()
		}
		line, used = line+" "+word, used+size
	}
	flush()
}

func quote(text string, limit int) string {
	if text == "" {
		return ""
	}
	return "“" + visible.Brief(text, limit) + "”"
}

// judgement writes who asked for a call, and why it was ruled as it was.
func judgement(w io.Writer, indent int, r *record.Record) {
	Field(w, indent, "asked by", Asker(r.Verdict.AskedBy)+" "+quote(r.Verdict.AskedBy.Excerpt, 400))
	Field(w, indent, "targets", Targets(r.Targets[:min(len(r.Targets), 8)]))
	Field(w, indent, "why", visible.Line(r.Verdict.Reason))
	if r.Evidence != nil {
		explanation(w, indent, r)
	}
}

func findings(w io.Writer, indent int, r *record.Record) {
	for _, f := range r.Findings() {
		summary := f.Summary
		if r.Verdict != nil && summary == r.Verdict.Reason {
			summary = ""
		}
		Field(w, indent, "finding", visible.Line(fmt.Sprintf("%s (%s) %s [evidence: %s]", f.Rule, f.Severity, summary, strings.Join(f.Evidence, ", "))))
	}
}
