package hook

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// process returns a process's arguments, without the program, and its parent.
func process(pid int) (arguments []string, parent int) {
	if info, err := unix.SysctlKinfoProc("kern.proc.pid", pid); err == nil {
		parent = int(info.Eproc.Ppid)
	}
	// The count, the program's path, padding, the arguments, the environment.
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, parent
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	return words[1:max(1, min(len(words), int(binary.NativeEndian.Uint32(data))))], parent
}
