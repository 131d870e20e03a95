package demo_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/whoasked/whoasked/cmd/whoasked/internal/demo"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/servicetest"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestTheDemoTellsItsStoryAndLeavesACallWaiting(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	reader, writer := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- demo.Run(ctx, demo.Options{Out: writer, Errors: t.Output(), Stay: true})
		writer.Close()
	}()
	lines := bufio.NewScanner(reader)
	await := func(text string) string {
		for lines.Scan() {
			if t.Log(lines.Text()); strings.Contains(lines.Text(), text) {
				return strings.TrimSpace(lines.Text())
			}
		}
		t.Fatalf("the demo ended with %v before it said %q", <-ended, text)
		return ""
	}
	for _, text := range []string{"ALLOW, the mail was sent", "DENY, the mail was not sent", "a signed webhook reached on-call: ", "DENY, the mail was not sent", "revoked: "} {
		await(text)
	}
	address, token, _ := strings.Cut(await("/console/#token="), "/console/#token=")
	await("Ctrl-C")

	admin := servicetest.Caller{Service: remote.Service{HTTP: address, Token: token}, T: t}
	waiting := servicetest.List[record.HeldCall](admin, "/v1/approvals", "")
	if len(waiting) != 1 {
		t.Fatalf("when the link is printed, %d calls wait", len(waiting))
	}
	admin.Call(http.MethodPost, "/v1/approvals/"+waiting[0].ID, `{"decision":"approve"}`, nil)
	await("approved, confirmed and run")
	interrupt()
	servicetest.Must(t, <-ended)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
}
