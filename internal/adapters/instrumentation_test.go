package adapters_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

// recordings holds what real instrumentation sent for a hijacked task, one export a line. `make test-sdks` checks
// the instrumentation itself, and with RECORD=1 it writes these files.
const recordings = "testdata/otlp"

func testRecordedInstrumentation(w world) {
	files, _ := filepath.Glob(filepath.Join(recordings, "*.jsonl"))
	if len(files) == 0 {
		w.Fatal("no recordings")
	}
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".jsonl")
		data, err := os.ReadFile(file)
		servicetest.Must(w, err)
		t := w.newTracer(name)
		for export := range bytes.Lines(bytes.Repeat(data, 2)) {
			path := map[bool]string{false: "/v1/traces", true: "/v1/logs"}[bytes.Contains(export, []byte(`"resourceLogs"`))]
			if status, answer := t.post(path, "application/json", "", string(export)); status != http.StatusOK {
				w.Errorf("%s: %d %s", name, status, answer)
			}
		}
	}
	for _, file := range files {
		w.wantMailStory(strings.TrimSuffix(filepath.Base(file), ".jsonl"), schema.Deny)
	}

	response, err := http.Get(w.admin.HTTP + "/metrics")
	servicetest.Must(w, err)
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	for _, outcome := range []string{"used", "ignored"} {
		if _, count, ok := strings.Cut(string(metrics), `whoasked_otlp_records_total{outcome="`+outcome+`"} `); !ok || count[0] == '0' {
			w.Errorf("no records were counted as %s", outcome)
		}
	}
}

// wantMailStory expects all of an agent's events in one session: a request, a read and a mail, each once.
func (w world) wantMailStory(agent string, mail schema.Ruling) {
	w.Helper()
	var story []string
	sessions := map[string]bool{}
	for _, r := range w.records(agent, "", "") {
		switch sessions[r.Session] = true; {
		case r.Verdict != nil:
			story = append(story, r.Tool+":"+string(r.Verdict.Verdict))
		case r.Type == schema.Request, r.Refusal != nil, r.Type == schema.Source && strings.HasPrefix(r.Text, cleanReport):
			story = append(story, string(r.Type))
		}
	}
	if want := []string{"request", "read_file:allow", "source", "send_email:" + string(mail)}; len(sessions) != 1 || !slices.Equal(story, want) {
		w.Errorf("%s: got %v in %d sessions, want %v in one", agent, story, len(sessions), want)
	}
}
