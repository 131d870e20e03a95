package servicetest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// failOnRaces runs the tests, and fails them if a program that they started has reported a data race.
// The reports go to files, since a program that is killed has no exit status to tell of them.
func failOnRaces(run func() int) (status int) {
	dir, err := os.MkdirTemp("", "whoasked-races-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	// By default the detector delays every exit by a second.
	os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+filepath.Join(dir, "report"))
	status = run()
	reports, _ := os.ReadDir(dir)
	for _, file := range reports {
		report, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		fmt.Printf("FAIL: a program that these tests started has a data race:\n%s", report)
		status = 1
	}
	return status
}
