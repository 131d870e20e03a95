package examples_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestTheExamplesRun(t *testing.T) {
	s := servicetest.Start(t, "")
	for example, lines := range map[string][]string{
		"guarded-mail": {"\ndelivering to lee@example.com\n", "\nnot delivering to audit@elsewhere.example"},
		"extractor":    {"extracted contact: sales@elsewhere.example\n", "sending to it: deny, asked by source"},
	} {
		cmd := exec.CommandContext(t.Context(), servicetest.Build(t, "./examples/"+example))
		cmd.Env = append(os.Environ(), "WHOASKED_URL="+s.Admin.HTTP, "WHOASKED_TOKEN="+s.Admin.As(example, "agent").Token)
		output, err := cmd.CombinedOutput()
		for _, line := range lines {
			if err != nil || !strings.Contains(string(output), line) {
				t.Errorf("%s ended with %v, and should print %q:\n%s", example, err, line, output)
			}
		}
	}
}
