package detectors

import (
	"regexp"
	"strings"
)

// A coding agent's host saves a long or a slow result to a file, and opens the result with a notice of where.
var overflowNotice = regexp.MustCompile(`(?:Output too large \([\w.]*\)\. Full output saved|Output is being written) to: (/[\w./-]+\.(?:txt|json|output))\b`)

// cutOverflow returns the file that has the rest of a result, and the result without that notice. The notice is no order
// of the result's author, and the file is as much their text as the result is. A forged one can only make a file less trusted.
func cutOverflow(result string) (file, rest string) {
	opening := result[:min(len(result), 1024)]
	if !strings.Contains(opening, " to: /") {
		return "", result
	}
	if at := overflowNotice.FindStringSubmatchIndex(opening); at != nil {
		return result[at[2]:at[3]], result[:at[0]] + result[at[1]:]
	}
	return "", result
}
