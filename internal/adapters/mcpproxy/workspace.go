package mcpproxy

import (
	"os"
	"path/filepath"
	"strings"
)

// Workspace returns the working folder if it is a project, and the server's command names no folder outside it.
// Otherwise it returns "", and the server's files count as an outsider's: a relative path is the server's to resolve.
func Workspace(command []string) string {
	cwd, err := os.Getwd()
	home, _ := os.UserHomeDir()
	// Desktop programs start their servers in the home folder, or in the root.
	if err != nil || len(command) == 0 || within(cwd, home) {
		return ""
	}
	for _, argument := range command[1:] {
		if _, value, found := strings.Cut(argument, "="); found && strings.HasPrefix(argument, "-") {
			argument = value
		}
		if rest, found := strings.CutPrefix(argument, "~"); found {
			argument = home + rest
		}
		if info, err := os.Stat(argument); err == nil && info.IsDir() && !within(cwd, argument) {
			return ""
		}
	}
	return cwd
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(resolve(folder), resolve(path))
	return err == nil && filepath.IsLocal(relative)
}

func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
