package transcript

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/whoasked/whoasked/schema"
)

func readText(text string) []Item {
	return slices.Collect(Read([]string{"-"}, strings.NewReader(text), nil))
}

func describe(items []Item) string {
	var out strings.Builder
	for _, item := range items {
		switch e := item.Event; {
		case item.Err != nil:
			fmt.Fprintln(&out, "error", item.Err)
		case e.Type == schema.Action:
			fmt.Fprintln(&out, e.Session, "action", e.ID, e.Tool, string(e.Args))
		default:
			fields := slices.DeleteFunc([]string{e.Session, string(e.Type), e.Role, e.Cwd, e.Kind, e.Call, e.Origin}, func(s string) bool { return s == "" })
			fmt.Fprintf(&out, "%s %q\n", strings.Join(fields, " "), e.Text)
		}
	}
	return out.String()
}

func samples(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	all := map[string]string{}
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		all[path] = string(data)
	}
	return all
}

func TestFormats(t *testing.T) {
	for path, text := range samples(t) {
		want, _ := os.ReadFile(strings.TrimSuffix(path, "jsonl") + "want")
		if got := describe(readText(text)); got != string(want) {
			t.Errorf("%s gave:\n%s", path, got)
		}
	}
}

func events(items []Item) (all []schema.Event) {
	for _, item := range items {
		all = append(all, item.Event)
	}
	return all
}

func TestTheWayAFileIsSavedChangesNothing(t *testing.T) {
	for path, text := range samples(t) {
		var pretty, zipped bytes.Buffer
		for line := range strings.Lines(text) {
			value := jsontext.Value(line)
			_ = value.Indent()
			pretty.Write(append(value, '\n'))
		}
		zipper := gzip.NewWriter(&zipped)
		_, _ = io.WriteString(zipper, text)
		_ = zipper.Close()
		packer, _ := zstd.NewWriter(nil)
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for name, saved := range map[string]string{
			"BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"),
			"cut off":      text + `{"type":"user","mess`,
			"pretty":       pretty.String(),
			"gzip":         zipped.String(),
			"zstd":         string(packer.EncodeAll([]byte(text), nil)),
			"UTF-16":       wide,
		} {
			if got := readText(saved); !reflect.DeepEqual(events(got), events(readText(text))) {
				t.Errorf("%s, %s:\n%s", path, name, describe(got))
			}
		}
	}
}

func TestBadLinesAreNamedAndTheRestIsRead(t *testing.T) {
	const good = `{"type":"request","session":"s","text":"hi"}`
	for text, want := range map[string]string{
		good + "\n{\"private\":\n" + good + "\n" + good:                     "ok 2 ok ok",
		good + "\nprivate\n[private] x\n{\"private\n" + good:                "ok 2 3 4 ok",
		good + "\n{\"type\":\"action\",\"session\":\"private\"}\n" + good:   "ok 2 ok",
		"[\n  " + good + ",\n  {\n    \"private\" 1\n  },\n  " + good + "]": "ok 3 ok",
		"[" + good + "," + good:                                             "ok ok 1",
		`{"private":1}`:                                                     "1",
		`{"private":`:                                                       "1",
	} {
		var got []string
		for _, item := range readText(text) {
			if item.Err == nil {
				got = append(got, "ok")
				continue
			}
			got = append(got, fmt.Sprint(item.Line))
			if message := item.Err.Error(); strings.Contains(message, "private") || !strings.HasPrefix(message, fmt.Sprintf("standard input:%d: ", item.Line)) {
				t.Errorf("message %q", message)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gave %v, want %s", text, got, want)
		}
	}
}

func TestDamagedInputGivesValidEventsAndOneContentForAnID(t *testing.T) {
	var lines []string
	for _, text := range samples(t) {
		lines = slices.AppendSeq(lines, strings.Lines(text))
	}
	slices.Sort(lines)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 1, 30).Draw(t, "lines"), "")
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		text = text[:from] + text[min(len(text), from+rapid.IntRange(0, 9).Draw(t, "length")):]
		seen := map[[2]string]string{}
		for _, item := range readText(text) {
			if item.Err != nil {
				continue
			}
			data, _ := item.Event.Encode()
			key := [2]string{item.Event.Session, item.Event.ID}
			if _, err := schema.Parse(data); err != nil || key[1] == "" || item.Raw == nil && seen[key] != "" && seen[key] != string(data) {
				t.Fatalf("%s: %v; before: %s", data, err, seen[key])
			}
			seen[key] = string(data)
		}
	})
}

func TestFolder(t *testing.T) {
	root := t.TempDir()
	line := func(text string) string {
		return `{"type":"assistant","sessionId":"s","uuid":"u","message":{"content":"` + text + `"}}`
	}
	for name, text := range map[string]string{
		"agent-1.jsonl": line("old subagent"), "s/subagents/agent-2.jsonl": line("subagent"), "s.jsonl": line("parent"),
		"sessions-index.json": `{"entries":[]}`, "notes.md": "# Notes", "s/tool-results/1.json": line("output"),
	} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700)
		_ = os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)
	}
	var read int64
	got := describe(slices.Collect(Read([]string{root, "missing"}, nil, func(n int64) { read = n })))
	want := `s message assistant "parent"
s message assistant "subagent"
error missing: no such file or directory
s message assistant "old subagent"
`
	if got != want || read != Size([]string{root}) {
		t.Errorf("read %d of %d bytes:\n%s", read, Size([]string{root}), got)
	}
}

func TestLongResultIsSplit(t *testing.T) {
	items := readText(`{"id":"s","messages":[{"role":"tool","tool_call_id":"c","content":"` + strings.Repeat("x", 9<<20) + `"}]}`)
	if len(items) != 9 || items[8].Event.Continues != items[7].Event.ID || items[8].Event.Call != "c" {
		t.Fatalf("got %d items", len(items))
	}
}

func TestMemoryDoesNotGrowWithAnArray(t *testing.T) {
	const count = 400
	element := `{"type":"source","session":"s","id":"d","text":"` + strings.Repeat("x", 50<<10) + `"},`
	readers := []io.Reader{strings.NewReader("[")}
	for range count {
		readers = append(readers, strings.NewReader(element))
	}
	var heap []int64
	n := 0
	for range Read([]string{"-"}, io.MultiReader(readers...), nil) {
		if n++; n == 10 || n == count {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, int64(stats.HeapAlloc))
		}
	}
	if grown := heap[1] - heap[0]; grown > 4<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestNULsAndNewKindsOfLinesChangeNothing(t *testing.T) {
	const novel = `{"type":"novel","detail":{"a":1}}` + "\n"
	for path, text := range samples(t) {
		saved := map[string]string{"NULs": "\x00\x00" + strings.ReplaceAll(text, "\n", "\n\x00\x00\x00"), "two marks": "\ufeff\ufeff" + text}
		if regexp.MustCompile(`claude|codex|copilot|gemini`).MatchString(path) {
			saved["new kinds"] = novel + strings.ReplaceAll(text, "\n", "\n"+novel+`{"$push":1}`+"\n"+`{"type":"plan","steps":3}`+"\n")
		}
		for name, changed := range saved {
			if got := describe(readText(changed)); got != describe(readText(text)) {
				t.Errorf("%s, %s:\n%s", path, name, got)
			}
		}
	}
}

func TestStreamJSON(t *testing.T) {
	const call = `"message":{"content":[{"type":"tool_use","id":"ID","name":"Bash","input":{}}]}`
	line := func(kind, id string) string {
		return `{"type":"` + kind + `","session_id":"s","uuid":"u` + id + `","parent_tool_use_id":null,` +
			strings.Replace(call, "ID", id, 1) + "}\n"
	}
	got := describe(readText(`{"type":"rate_limit_event"}` + "\n" + `{"type":"system","subtype":"init","session_id":"s","cwd":"/repo"}` +
		"\n" +
		`{"type":"user","session_id":"s","message":{"content":"Go"}}` + "\n" + line("assistant", "a") + `{"type":"assis` + "\x00\x00" +
		line("novel", "b") +
		`{"type":"other",` + call + "}\n" + `{"type":"result","subtype":"success","session_id":"s","result":"Done."}`))
	want := `s request /repo "Go"
s action a Bash {}
error standard input:5: not valid JSON
s action b Bash {}
error standard input:6: ` + errUnreadCall.Error() + "\n"
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
