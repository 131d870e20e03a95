package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	st "github.com/whoasked/whoasked/internal/servicetest"
)

var smallDisk = flag.String("disk", "", "a folder on a small file system that the full-disk test may fill; without it, a file size limit fails the writes")

func TestFaultFullDisk(t *testing.T) {
	p := &st.Process{}
	p.Dir, p.ConfigFile = st.Folder(t, "")
	if *smallDisk != "" {
		dir, err := os.MkdirTemp(*smallDisk, "")
		st.Must(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		p.Dir = dir
	}
	p.Start(t)
	bot := p.Admin.As("bot", "agent")
	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	load.progress()

	ballast := filepath.Join(p.Dir, "ballast")
	if *smallDisk == "" {
		st.Must(t, unix.Prlimit(p.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 32 << 10, Max: 32 << 10}, nil))
	} else {
		fill(t, ballast)
	}
	st.Eventually(t, "the service to give up", p.Exited)
	same(t, "exit status", p.Stop(syscall.SIGKILL), 2)
	st.Eventually(t, "publishers to get errors", func() bool { return load.failures.Load() > 0 })

	st.Must(t, os.RemoveAll(ballast))
	p.Start(t)
	load.audit(p.Admin)
}

func fill(t *testing.T, name string) {
	const mostBlocks = 1 << 18 // 1 GiB
	file, err := os.Create(name)
	st.Must(t, err)
	defer file.Close()
	for range mostBlocks {
		if _, err := file.Write(make([]byte, 4096)); err != nil {
			return
		}
	}
	t.Fatal("the file system of -disk has more than 1 GiB free")
}
