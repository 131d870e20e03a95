package hook

import (
	"fmt"
	"os"
	"strings"
)

// process returns a process's arguments, without the program, and its parent.
func process(pid int) (arguments []string, parent int) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return strings.Split(string(line), "\x00")[1:], parent
}
