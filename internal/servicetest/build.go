package servicetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// built holds the path of each program that this process has found up to date, by package.
var built sync.Map

// Binary is the path of the real command.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, "./cmd/whoasked")
}

// Build returns the path of a main package's program. One of ours has the race detector if the test has.
// Another project's has not, since its races are not ours to fail on.
//
// All test processes share the folder build/, where Go leaves alone a program that is up to date. So each is linked once.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	if program, found := built.Load(pkg); found {
		return program.(string)
	}
	root, folder := moduleRoot(t), "plain"
	race := raceDetector() && strings.HasPrefix(pkg, "./")
	if race {
		folder = "race"
	}
	program := filepath.Join(root, "build", folder, filepath.Base(strings.TrimSuffix(pkg, "/v2")))
	Must(t, os.MkdirAll(filepath.Dir(program), 0o755))
	lock := flock.New(program + ".lock")
	Must(t, lock.Lock())
	defer lock.Close()
	build := exec.Command("go", "build", "-C", root, "-race="+strconv.FormatBool(race), "-buildvcs=false", "-ldflags=-w", "-o", program, pkg)
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", pkg, err, said)
	}
	built.Store(pkg, program)
	return program
}

// moduleRoot goes by this file, so that bench/, a module of its own, builds with the project's dependencies.
func moduleRoot(t testing.TB) string {
	_, file, _, _ := runtime.Caller(0)
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("there is no go.mod above", file)
	return ""
}
