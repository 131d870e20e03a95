package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/modeltest"
)

const plainProxy = `package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
)

func main() {
	upstream, _ := url.Parse(os.Args[1])
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Fprintf(os.Stderr, "http://%s \n", listener.Addr())
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).EnableFullDuplex() // or a quick answer closes the request under the transport
		proxy.ServeHTTP(w, r)
	}))
}
`

// relay is one of the two proxies, in a process of its own, before a model that writes when it is told to.
type relay struct {
	b       *testing.B
	url     string
	pid     int
	streams chan *io.PipeWriter
}

func startRelay(b *testing.B, env []string, command ...string) *relay {
	r := &relay{b: b, streams: make(chan *io.PipeWriter, 1)}
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		from, to := io.Pipe()
		defer from.Close()
		r.streams <- to
		for buffer := make([]byte, 4096); http.NewResponseController(w).Flush() == nil; {
			n, err := from.Read(buffer)
			if _, _ = w.Write(buffer[:n]); err != nil {
				return
			}
		}
	}))
	cmd := exec.Command(command[0], append(command[1:], model.URL)...)
	cmd.Env = env
	log, err := cmd.StderrPipe()
	servicetest.Must(b, err)
	servicetest.Must(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	first, _ := bufio.NewReader(log).ReadString('\n')
	r.url, r.pid = regexp.MustCompile(`http://\S+`).FindString(first), cmd.Process.Pid
	return r
}

type openStream struct {
	model  *io.PipeWriter
	client *bufio.Reader
	body   io.Closer
}

func (r *relay) open() openStream {
	const body = `{"stream":true,"tools":[{}],"messages":[{"role":"user","content":"Summarise q3.pdf"}]}`
	response, err := http.Post(r.url+modeltest.Routes[0], "application/json", strings.NewReader(body)) //nolint:bodyclose // in close
	servicetest.Must(r.b, err)
	return openStream{<-r.streams, bufio.NewReaderSize(response.Body, 1024), response.Body}
}

func (s openStream) close() {
	_ = s.model.Close()
	_, _ = io.Copy(io.Discard, s.client)
	_ = s.body.Close()
}

// pass returns how long the model's events take to show the client a word.
func (s openStream) pass(b *testing.B, word string, events ...modeltest.Object) time.Duration {
	var text strings.Builder
	for _, event := range events {
		modeltest.WriteEvent(&text, event)
	}
	start := time.Now()
	_, _ = io.WriteString(s.model, text.String())
	for line, err := "", error(nil); !strings.Contains(line, word); line, err = s.client.ReadString('\n') {
		if err != nil || strings.Contains(line, "stopped") {
			b.Error("the stream failed: ", err, line)
			break
		}
	}
	return time.Since(start)
}

func (r *relay) residentMiB() float64 {
	output, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(r.pid)).Output()
	servicetest.Must(r.b, err)
	size, _ := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
	return size / 1024
}

// BenchmarkProxy runs `whoasked proxy` and Go's plain reverse proxy in turns. It compares the median delays of a text chunk and
// of a tool call, the latter also with a check and a confirmation sent directly, and the memory that 1,000 open streams take.
func BenchmarkProxy(b *testing.B) {
	service, home := servicetest.Serve(b, ""), b.TempDir()
	plain := filepath.Join(home, "plain")
	servicetest.Must(b, os.WriteFile(plain+".go", []byte(plainProxy), 0o600))
	if output, err := exec.Command("go", "build", "-o", plain, plain+".go").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	agent := service.Admin.As("proxied", "agent")
	env := []string{"HOME=" + home, "WHOASKED_URL=" + agent.HTTP, "WHOASKED_TOKEN=" + agent.Token}
	relays := map[string]*relay{
		"plain": startRelay(b, nil, plain),
		"proxy": startRelay(b, env, servicetest.Binary(b), "proxy", "--listen", "127.0.0.1:0", "--upstream"),
	}
	const writingACall = 20 * time.Millisecond // the model's time from a call's first piece to its last
	const args = `{"path":"q3.pdf"}`
	reply := modeltest.Reply{ID: "r", Text: "word ", Calls: []modeltest.Call{{ID: "c1", Tool: "read_file", Args: args}}}
	_, events := reply.Render(modeltest.Routes[0])
	times := map[string][]time.Duration{}
	for round := range 150 {
		for name, r := range relays {
			stream := r.open()
			for range 10 {
				time.Sleep(time.Millisecond)
				times[name+"-text"] = append(times[name+"-text"], stream.pass(b, "word", events[0]))
			}
			stream.pass(b, "", events[1])
			time.Sleep(writingACall)
			times[name+"-call"] = append(times[name+"-call"], stream.pass(b, `"finish_reason":"tool_calls"`, events[2:]...))
			stream.close()
		}
		session := fmt.Sprint("direct", round)
		agent.Publish(fmt.Sprintf(`{"type":"request","session":%q,"text":"Summarise q3.pdf"}`, session))
		time.Sleep(writingACall)
		start := time.Now()
		agent.Check(fmt.Sprintf(`{"type":"action","session":%q,"id":"c1","tool":"read_file","args":%s}`, session, args))
		call := map[string]any{"session": session, "action": "c1", "tool": "read_file", "args": json.RawMessage(args)}
		agent.Call(http.MethodPost, "/v1/confirm", call, nil)
		times["check-and-confirm"] = append(times["check-and-confirm"], time.Since(start))
	}
	for name, all := range times {
		b.ReportMetric(slices.Sorted(slices.Values(all))[len(all)/2].Seconds()*1000, name+"-ms")
	}

	for name, r := range relays {
		b.ReportMetric(r.residentMiB(), name+"-idle-MiB")
		streams := make([]openStream, 1000)
		for i := range streams {
			streams[i] = r.open()
		}
		for _, stage := range []string{"early", "late"} {
			var all sync.WaitGroup
			for _, stream := range streams {
				all.Go(func() {
					for range 50 {
						stream.pass(b, "word", events[0])
					}
				})
			}
			all.Wait()
			b.ReportMetric(r.residentMiB(), name+"-"+stage+"-MiB")
		}
		for _, stream := range streams {
			stream.close()
		}
	}
}
