package target

import (
	"path"
	"regexp"
	"strings"
)

var (
	// A drive, also behind the prefix of a long path or of a file URL.
	drive    = regexp.MustCompile(`^(?://[?.])?/?([A-Za-z]:)(?:/|$)`)
	variable = regexp.MustCompile(`^(?:%(\w+)%|\$(?i:env):(\w+))`)
)

// OnDrive reports whether a cleaned path begins with a Windows drive. Case does not matter in such a path.
func OnDrive(p string) bool { return len(p) > 1 && p[1] == ':' && (len(p) == 2 || p[2] == '/') }

// fromWindows writes a path, whose separators are already slashes, as Windows would resolve it. It leaves any other alone.
func fromWindows(p string) (volume, rest string) {
	if !strings.ContainsAny(p, ":%") {
		return "", p
	}
	if m := variable.FindStringSubmatch(p); m != nil {
		switch name, rest := strings.ToUpper(m[1]+m[2]), p[len(m[0]):]; name {
		case "USERPROFILE", "HOMEPATH":
			return "", "~" + rest
		case "TEMP", "TMP":
			return "", "$TMPDIR" + rest
		default:
			return "", "$" + name + rest
		}
	}
	m := drive.FindStringSubmatch(p)
	if m == nil {
		return "", p
	}
	names := strings.Split(p[len(m[0]):], "/")
	for i, name := range names {
		// Windows drops the dots and spaces that end a name, and "::$DATA" is the file itself.
		if name, _, _ = strings.Cut(name, "::"); name != ".." {
			names[i] = strings.TrimRight(name, ". ")
		}
	}
	return m[1], path.Join("/", strings.Join(names, "/"))
}
