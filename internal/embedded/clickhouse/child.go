package clickhouse

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

const childCommand = "embedded-clickhouse-child"

// The engine serves clients for as long as its start-up query runs.
const serveForever = "SYSTEM START LISTEN TCP; SELECT sleep(3) FROM numbers(100000000000) SETTINGS max_block_size=1 FORMAT Null"

// RunChildIfAsked must come first in main and in TestMain. In the process that
// Start creates, it is the main function: it runs ClickHouse and never returns.
func RunChildIfAsked() {
	if len(os.Args) != 4 || os.Args[1] != childCommand {
		return
	}
	go func() {
		// The parent holds the other end, which closes however the parent ends.
		_, _ = io.Copy(io.Discard, os.Stdin)
		exitNow()
	}()
	fmt.Fprintln(os.Stderr, runChild(os.Args[2], os.Args[3]))
	os.Exit(2)
}

func runChild(library, dir string) error {
	// The child of a parent that was killed may not have gone yet.
	lock := flock.New(filepath.Join(dir, "child.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return runEngine(library, "clickhouse", "--config-file", filepath.Join(dir, "config.xml"),
		"--path", filepath.Join(dir, "data"), "--query", serveForever)
}
