package job

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// File writes drafts as a rules file, in an order that is the same each time.
func File(drafts []*Draft) string {
	if len(drafts) == 0 {
		return "jobs: []\n"
	}
	var file strings.Builder
	file.WriteString("jobs:\n")
	for _, d := range drafts {
		fmt.Fprintf(&file, "  - agent: %s  # %s\n    tools:\n", scalar(d.Agent), english.Plural(d.Sessions, "session", ""))
		for _, name := range slices.Sorted(maps.Keys(d.Tools)) {
			d.writeTool(&file, name)
		}
	}
	return file.String()
}

func (d *Draft) writeTool(file *strings.Builder, name string) {
	tool := d.Tools[name]
	fmt.Fprintf(file, "      %s:  # %s\n        calls: %d\n", scalar(name), d.notes[[2]string{name}], tool.Calls)
	if len(tool.Does) > 0 {
		fmt.Fprintf(file, "        does: %s\n", list(tool.Does))
	}
	if tool.Reads {
		file.WriteString("        reads: true\n")
	}
	if len(tool.OrderedBy) > 0 {
		fmt.Fprintf(file, "        ordered_by: %s\n", list(tool.OrderedBy))
	}
	if len(tool.Args) > 0 {
		file.WriteString("        args:\n")
	}
	for _, argument := range slices.Sorted(maps.Keys(tool.Args)) {
		fmt.Fprintf(file, "          %s: %s  # %s\n", scalar(argument), list(tool.Args[argument]), d.notes[[2]string{name, argument}])
	}
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = scalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var (
	plain    = regexp.MustCompile(`^[A-Za-z][\w.-]*( [\w.&-]+)*$`)
	reserved = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null|nan|inf)$`)
)

// scalar quotes all but plain names, since tools' names, keys and values are hostile text. Go's escapes are YAML's too.
func scalar(s string) string {
	if plain.MatchString(s) && !reserved.MatchString(s) {
		return s
	}
	return strconv.Quote(strings.ToValidUTF8(s, "\uFFFD"))
}
