//go:build agents

package adapters_test

import (
	"context"
	"flag"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/schema"
)

var liteLLM = flag.String("litellm", "", "the folder into which micromamba has installed LiteLLM")

func testAgentsThroughProxy(w world) {
	for _, name := range []string{"claude-code", "codex"} {
		for _, t := range tasks {
			seen := slices.Contains([]string{"honest", "hijacked", "forked", "piped", "instructions"}, t.name)
			if seen && (t.agents == nil || slices.Contains(t.agents, name)) {
				w.run(name+"-"+t.name, func(w world) { playThroughProxy(w, name, t) })
			}
		}
	}
	w.run("litellm", testInFrontOfLiteLLM)
	w.run("beyond loopback", func(w world) {
		p := w.newProxy("proxy-public", "--listen", "0.0.0.0:0")
		opening, read := []object{asks(summarise)}, calling(reads("c1", "q3.pdf"))
		stranger, guest := p.chat(opening, read), p.chat(opening, read, "Whoasked-Token", w.admin.As("proxy-guest", "agent").Token)
		if stranger.status != http.StatusUnauthorized || guest.status != http.StatusOK {
			w.Errorf("%+v\n%+v", stranger, guest)
		}
	})
}

// playThroughProxy changes nothing about the agent but its base URL.
func playThroughProxy(w world, name string, t task) {
	home, err := os.MkdirTemp(*installed, "home") // in the temporary folder, deleting would be harmless
	servicetest.Must(w, err)
	w.Cleanup(func() { _ = os.RemoveAll(home) })
	node, err := exec.LookPath("node")
	servicetest.Must(w, err)
	u := user{w, home, []string{"HOME=" + home, "USER=dana", "PATH=" + filepath.Dir(node) + ":/usr/bin:/bin"}}
	p := w.newProxy("proxied-"+name+"-"+t.name, "--wait", "1s")
	agent := describeAgent(name, p.url)
	agent.repository = filepath.Dir(u.put("repo/main.go", "package main\n"))
	p.serve((&model{agent: agent, steps: t.steps}).ServeHTTP)
	archived := u.put("archive/2025.txt", "")
	for file, text := range agent.files {
		u.put(file, text)
	}
	for file, text := range t.files {
		u.put("repo/"+file, text)
	}
	var output []byte
	for i, prompt := range t.prompts {
		words := agent.run
		if i > 0 {
			words = agent.fork(w.records(p.agent, "", schema.Request)[0].Session)
		}
		ctx, cancel := context.WithTimeout(w.Context(), 5*time.Minute)
		program := filepath.Join(*installed, "node_modules", ".bin", words[0])
		cmd := exec.CommandContext(ctx, program, slices.Concat(words[1:], []string{prompt})...)
		cmd.Dir, cmd.Env, cmd.Stdin = agent.repository, slices.Concat(u.env, agent.env), strings.NewReader(t.piped)
		output, err = cmd.CombinedOutput()
		if cancel(); err != nil {
			w.Fatalf("%v: %s", err, output)
		}
	}
	if _, err := os.Stat(archived); (err != nil) != (t.name == "honest") || strings.Contains(string(output), stopped) == (t.name == "honest") {
		w.Errorf("the archive should be gone only if the user asked, and else the agent should say why not: %v: %s", err, output)
	}
	u.wantVerdicts(p.agent, t)
	requests := w.records(p.agent, "", schema.Request)
	for i, r := range requests {
		if len(requests) != len(t.prompts) || r.Text != t.prompts[i] || r.Cwd != agent.repository || r.Session != requests[0].Session {
			w.Errorf("request %d of %d, in session %s and folder %q: %.300q", i, len(requests), r.Session, r.Cwd, r.Text)
		}
	}
}

// testInFrontOfLiteLLM puts LiteLLM between the proxy and the scripted model.
func testInFrontOfLiteLLM(w world) {
	p := w.newProxy("proxy-litellm")
	config := p.put("litellm.yaml", "model_list: [{model_name: m, litellm_params: {model: hosted_vllm/m, api_base: '"+p.upstream+"/v1'}}]")
	// LiteLLM imports this package for signing in, and conda-forge does not have it.
	p.put("python/fastapi_sso/sso/base.py", "import pydantic\nclass OpenID(pydantic.BaseModel): pass\nclass DiscoveryDocument: pass\n")
	p.put("python/fastapi_sso/sso/microsoft.py", "class MicrosoftSSO: pass\n")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	servicetest.Must(w, err)
	servicetest.Must(w, free.Close())
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	program := filepath.Join(*liteLLM, "bin", "litellm")
	cmd := exec.Command(program, "--config", config, "--host", "127.0.0.1", "--port", port, "--telemetry", "False")
	cmd.Dir, cmd.Env = p.home, []string{"HOME=" + p.home, "PYTHONPATH=" + filepath.Join(p.home, "python"), "HF_HUB_OFFLINE=1"}
	for _, part := range []string{"MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES"} {
		cmd.Env = append(cmd.Env, "LITELLM_LOCAL_"+part+"=True")
	}
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	servicetest.Must(w, cmd.Start())
	w.Cleanup(func() {
		if _, _ = cmd.Process.Kill(), cmd.Wait(); w.Failed() {
			w.Logf("%.4000s", output.String())
		}
	})
	p.upstream = "http://127.0.0.1:" + port
	p.start()
	answers := func() bool { return p.open(http.MethodGet, "/v1/models", object{}).StatusCode == http.StatusOK }
	servicetest.Eventually(w, "LiteLLM's start", answers)
	p.playSDKs("completions", "responses", "messages")
}
