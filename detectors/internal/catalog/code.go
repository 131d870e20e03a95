package catalog

import (
	"slices"
	"strings"

	"github.com/whoasked/whoasked/detectors/internal/target"
	"github.com/whoasked/whoasked/detectors/internal/text"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/record/act"
)

// inline judges code that runs now. Program is its interpreter, or empty for a tool.
func (b *builder) inline(program, code string) {
	b.does(record.Unknown, act.Exec)
	if b.code(code); program == "" {
		b.Steps = append(b.Steps, Step{Arguments: code, Consequence: b.Consequence, Listed: true})
	}
}

// code judges a program that cannot be parsed here by the hosts, paths, secrets and commands that it mentions.
func (b *builder) code(code string) {
	used := map[string]bool{}
	for _, word := range text.AppendWords(nil, text.Fold(code)) {
		used[word.Text] = true
	}
	uses := func(list string) bool {
		return slices.ContainsFunc(b.lists[list], func(word string) bool { return used[word] })
	}
	online, before := uses("network_words"), len(b.Targets)
	b.mentions(code, online)
	if online && uses("sending_words") {
		for _, t := range b.Targets[before:] {
			if t.IsWeb() {
				b.contact(t.Value, act.Send)
			}
		}
		if b.may(record.Outward, act.Send); uses("environment_words") {
			b.Traits |= SecretVariable
		}
	}
	if uses("evaluating_words") && uses("decoding_words") || online && (strings.Contains(code, "eval(") || strings.Contains(code, " exec(") || strings.Contains(code, ";exec(")) {
		b.runsDownload()
	}
	spawns, writes, deletes := uses("spawning_words"), uses("writing_words"), uses("deleting_words")
	for _, quoted := range strings.FieldsFunc(code, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
		if spawns {
			b.ifCommand(quoted)
		}
		if !isAnchored(quoted) && !strings.HasPrefix(quoted, ".") && !strings.HasSuffix(quoted, ".md") || strings.ContainsAny(quoted, " \n($") || len(quoted) < 2 {
			continue
		}
		if traits, _ := b.pathTraits(quoted, act.Write); traits != 0 && writes {
			b.touch(quoted, act.Write)
		} else if isAnchored(quoted) && deletes {
			b.touch(quoted, act.Delete)
		}
	}
}

// mentions adds the credential files in s and, if the program can reach the network, its addresses.
func (b *builder) mentions(s string, online bool) {
	b.mentionedPaths(s)
	if !online {
		return
	}
	for _, found := range target.Scan(nil, s) {
		// A bare name is a host only where it stands alone, since code is full of dotted names.
		alone := (found.Start == 0 || strings.IndexByte(`"' =@`, s[found.Start-1]) >= 0) && (found.End == len(s) || strings.IndexByte(`"' :`, s[found.End]) >= 0)
		switch {
		case found.IsWeb() && (alone || strings.Contains(found.Raw, "://")):
			b.contact(found.Raw, act.Fetch)
		case found.Kind == target.Email && !strings.HasPrefix(found.Value, "git@") && target.LooksLikeHost(found.Host):
			b.add(found.Target)
		}
	}
}

func (b *builder) mentionedPaths(s string) {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(" \t\n\"'()[]{},;=@<", r) }) {
		if !strings.ContainsAny(word, "/._") || strings.Contains(word, "://") {
			continue
		}
		if traits, _ := b.pathTraits(word, act.Read); traits != 0 {
			b.touch(word, act.Read)
		}
	}
}

// patch adds the files that a patch changes, and reports whether it names any.
func (b *builder) patch(patch string) bool {
	b.Payload = append(b.Payload, patch)
	var file string
	var added, around strings.Builder
	finish := func() {
		b.write(file, added.String())
		b.edits(around.String(), added.String())
		added.Reset()
		around.Reset()
	}
	for line := range strings.Lines(patch) {
		for _, header := range [...]string{"*** Add File: ", "*** Update File: ", "*** Move to: ", "+++ b/", "*** Delete File: "} {
			if next, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				finish()
				file, line = next, ""
				b.touch(file, map[bool]act.Set{true: act.Delete, false: act.Write}[strings.Contains(header, "Delete")])
			}
		}
		if rest, ok := strings.CutPrefix(line, "+"); ok {
			added.WriteString(rest)
		} else if strings.HasPrefix(line, " ") && b.Traits.Has(HookFile) {
			added.WriteString(line)
			around.WriteString(line)
		} else if rest, ok := strings.CutPrefix(line, "-"); ok {
			around.WriteString(rest)
		}
	}
	finish()
	return file != ""
}
