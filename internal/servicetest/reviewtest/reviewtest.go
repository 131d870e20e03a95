// Package reviewtest is a scripted model behind an OpenAI-compatible API, on loopback.
package reviewtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Script answers one question.
type Script func(w http.ResponseWriter, r *http.Request, question string)

// Server keeps what it was asked.
type Server struct {
	// URL is the value for review.url.
	URL string

	mu        sync.Mutex
	script    Script
	questions []string
}

// Start serves until the test ends, and fails the test on a request that the API would refuse.
func Start(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model    string
			Messages []struct{ Role, Content string }
		}
		err := json.NewDecoder(r.Body).Decode(&request)
		addressed := r.Method == http.MethodPost && r.URL.Path == "/v1/chat/completions"
		typed := r.Header.Get("Content-Type") == "application/json"
		if err != nil || !addressed || !typed || request.Model == "" || len(request.Messages) != 2 {
			t.Errorf("the model got %s %s with %+v: %v", r.Method, r.URL, request, err)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		script := s.script
		s.questions = append(s.questions, request.Messages[1].Content)
		s.mu.Unlock()
		script(w, r, request.Messages[1].Content)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Set replaces the script.
func (s *Server) Set(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Questions returns the user's message of each request so far.
func (s *Server) Questions() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.questions)
}

// Writes completes every chat with this message.
func Writes(content string) Script {
	quoted, _ := json.Marshal(content)
	return Sends(http.StatusOK, fmt.Sprintf(`{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"scripted",
		"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":%s,"refusal":null}}],
		"usage":{"prompt_tokens":700,"completion_tokens":30,"total_tokens":730}}`, quoted))
}

// Says gives every question the same answer.
func Says(answer, reason string) Script {
	content, _ := json.Marshal(map[string]string{"answer": answer, "reason": reason})
	return Writes(string(content))
}

// Sends responds with these very bytes.
func Sends(status int, body string) Script {
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// After hangs until the channel is closed, or the asker gives up. A nil one is never closed.
func After(ready <-chan struct{}, then Script) Script {
	return func(w http.ResponseWriter, r *http.Request, question string) {
		select {
		case <-ready:
			then(w, r, question)
		case <-r.Context().Done():
		}
	}
}
