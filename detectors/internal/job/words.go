package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/whoasked/whoasked/internal/record"
)

func (c *comparison) earlier() string {
	if c.entry == nil || c.entry.Calls == 0 {
		return "In the job's calls of " + c.name + ","
	}
	return fmt.Sprintf("In %s of %s,", english.Plural(c.entry.Calls, "earlier call", ""), c.name)
}

// departure says where a value came from before, and where this one does.
func (c *comparison) departure(v *record.Value, listed []string) string {
	var before, now []string
	for _, backing := range listed {
		before = append(before, inWords(backing))
	}
	for i := range v.Origins {
		now = append(now, inWords(backingOf(v, &v.Origins[i])))
	}
	subject, comes := argument(v), "comes only from "+cmp.Or(english.WordSeries(slices.Compact(now), "and"), inWords(byAgent))
	if v.Inside && v.IsWeb() {
		subject = "a " + subject
	} else if v.Inside {
		subject = "what was " + subject
	}
	switch {
	case c.entry == nil:
		return fmt.Sprintf("The job does not have %s, and %s %s.", c.name, subject, comes)
	case len(listed) == 0:
		return fmt.Sprintf("The job lists no place but the user's words for %s of %s. This one %s.", subject, c.name, comes)
	}
	return fmt.Sprintf("%s %s came from %s. This one %s.", c.earlier(), subject, english.WordSeries(slices.Compact(before), "or"), comes)
}

// inWords leaves out a literal, so that the sentence has no value in it whatever is captured.
func inWords(backing string) string {
	for _, each := range [...][2]string{
		{ownerIn, "the record's holder, in "}, {textIn, "an outsider's text in "},
		{steered, "a record that an outsider chose, "}, {upTo, "anywhere, up to "},
	} {
		if rest, found := strings.CutPrefix(backing, each[0]); found {
			return each[1] + rest
		}
	}
	if strings.HasPrefix(backing, literal) {
		return "the job's own list"
	}
	words := map[string]string{
		"": "a record", byUser: "the user", byAgent: "the agent itself", byOwner: "the record's holder",
		anyWording: "anywhere", byWorkspace: "the workspace",
	}
	return cmp.Or(words[backing], strings.ReplaceAll(backing, both, " together with "))
}
