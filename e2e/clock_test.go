//go:build faults

package e2e

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/record"
	st "github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// shiftSource is added to the package time. It maps a file that holds the seconds to add to the wall clock.
const shiftSource = `package time

import ("syscall"; "unsafe")

var shift = func() *int64 {
	fd, _ := syscall.Open(%q, syscall.O_RDONLY, 0)
	data, _ := syscall.Mmap(fd, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	return (*int64)(unsafe.Pointer(&data[0]))
}()
`

// buildWithClock builds the command with a clock that the test can set, since a test must not set the machine's.
// The first such build compiles every package again, which is why only `make faults` has this test.
func buildWithClock(t *testing.T) (program string, set func(ahead time.Duration)) {
	dir, err := filepath.Abs("../build/clock")
	st.Must(t, err)
	st.Must(t, os.MkdirAll(dir, 0o755))
	write := func(name, text string) string {
		st.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	st.Must(t, err)
	inTime := func(name string) string { return filepath.Join(strings.TrimSpace(string(root)), "src", "time", name) }
	source, err := os.ReadFile(inTime("time.go"))
	st.Must(t, err)
	const reading = "sec, nsec, mono := runtimeNow()\n"
	same(t, "places where Go reads the clock", strings.Count(string(source), reading), 1)
	clock := write("shift", string(make([]byte, 8)))
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{
		inTime("time.go"):  write("time.txt", strings.Replace(string(source), reading, reading+"sec += *shift\n", 1)),
		inTime("shift.go"): write("shift.txt", fmt.Sprintf(shiftSource, clock)),
	}})
	st.Must(t, err)
	program = filepath.Join(dir, "whoasked")
	if said, err := exec.Command("go", "build", "-overlay", write("overlay.json", string(overlay)), "-o", program, "../cmd/whoasked").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return program, func(ahead time.Duration) {
		file, err := os.OpenFile(clock, os.O_WRONLY, 0)
		st.Must(t, err)
		defer file.Close()
		st.Must(t, binary.Write(file, binary.NativeEndian, int64(ahead.Seconds())))
	}
}

func TestFaultClockJumps(t *testing.T) {
	p := &st.Process{}
	// Sessions and rows outlast the jump here. That they may expire in it is no fault.
	p.Dir, p.ConfigFile = st.Folder(t, "retention: 800d\nsessions: {idle: 800d}\nagents: [{name: careful, profile: strict}]")
	var set func(time.Duration)
	p.Program, set = buildWithClock(t)
	p.Start(t)
	bot, careful := p.Admin.As("bot", "agent"), p.Admin.As("careful", "agent")
	load := startLoad(t, overHTTP(bot), dial(t, bot, "bot"))
	for i, ahead := range []time.Duration{-time.Hour, 365 * 24 * time.Hour, 0, 2 * time.Minute, 0} {
		load.progress()
		if set(ahead); i == 2 {
			p.Stop(syscall.SIGKILL)
			p.Start(t)
		}
	}
	load.audit(p.Admin)

	st.Eventually(t, "approvals to go by the right time", func() bool {
		session := fmt.Sprint(time.Now().UnixNano())
		careful.Publish(request(session, mailBob))
		return time.Until(careful.Check(mail(session, "a", bob)).Expires).Abs() < 11*time.Minute
	})
	p.Admin.Call(post, "/v1/revocations", `{"agent":"careful","ttl":"2s"}`, nil)
	st.Eventually(t, "a timed revocation to end", func() bool {
		return len(st.List[record.Revocation](p.Admin, "/v1/revocations", "agent=careful")) == 0
	})
	careful.Publish(request("last", mailBob))
	same(t, "a call after it", careful.Check(mail("last", "a", bob)).Verdict, schema.Hold)
}
