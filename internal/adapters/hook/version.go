package hook

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// Release is the version of an agent's program on PATH.
type Release struct {
	// Version is empty if the program is not there, or does not say.
	Version string
	// Tested says that the hook has been run with this major version.
	Tested bool
	TooOld bool
}

// FindRelease asks the agent's program. A new major version may ignore the hook without a word.
func (p *Program) FindRelease(ctx context.Context) Release {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.executable, "--version")
	cmd.WaitDelay = time.Second
	said, _ := cmd.Output() // one that fails has no version
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(string(said))
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return Release{}
	}
	return Release{Version: version, Tested: slices.Contains(p.Tested, strconv.Itoa(numbers[0])),
		TooOld: slices.Compare(numbers, p.oldest) < 0}
}
