//go:build browsers

package console_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/servicetest"
)

type object = map[string]any

// webDriver is the address of geckodriver, or of one of its sessions.
type webDriver string

func (d webDriver) send(method, path string, body object, value any) error {
	data, _ := json.Marshal(body)
	request, err := http.NewRequest(method, string(d)+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %.500s %w", path, data, err)
	}
	return json.Unmarshal(data, &struct {
		Value any `json:"value"`
	}{value})
}

func startFirefox(t *testing.T) browser {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	servicetest.Must(t, err)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	servicetest.Must(t, listener.Close())
	process := exec.Command("geckodriver", "--port", port, "--websocket-port", "0", "--profile-root", t.TempDir())
	// The Firefox of conda-forge does not find its GTK by itself.
	process.Env = append(os.Environ(), "LD_LIBRARY_PATH="+os.Getenv("FIREFOX_LIBRARIES"))
	servicetest.Must(t, process.Start())
	t.Cleanup(func() { _ = process.Process.Kill(); _ = process.Wait() })
	server := webDriver("http://127.0.0.1:" + port)
	servicetest.Eventually(t, "geckodriver", func() bool { return server.send(http.MethodGet, "/status", nil, nil) == nil })

	var made struct {
		ID string `json:"sessionId"`
	}
	wanted := object{"acceptInsecureCerts": true, "moz:firefoxOptions": object{"args": []string{"-headless"}}}
	servicetest.Must(t, server.send(http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": wanted}}, &made))
	session := server + "/session/" + webDriver(made.ID)
	t.Cleanup(func() { _ = session.send(http.MethodDelete, "", nil, nil) })
	// The first tab stays open, since closing the last would end the session.
	first := firefox{session: session, current: new(string)}
	servicetest.Must(t, session.send(http.MethodGet, "/window", nil, &first.handle))
	return func(t *testing.T) driver {
		var window struct {
			Handle string `json:"handle"`
		}
		servicetest.Must(t, first.send(http.MethodPost, "/window/new", object{"type": "tab"}, &window))
		f := firefox{session, window.Handle, first.current}
		t.Cleanup(func() { _ = f.send(http.MethodDelete, "/window", nil, nil) })
		return f
	}
}

type firefox struct {
	session webDriver
	handle  string
	current *string
}

func (f firefox) send(method, path string, body object, value any) error {
	if *f.current != f.handle {
		if err := f.session.send(http.MethodPost, "/window", object{"handle": f.handle}, nil); err != nil {
			return err
		}
		*f.current = f.handle
	}
	return f.session.send(method, path, body, value)
}

func (f firefox) navigate(address string) error {
	return f.send(http.MethodPost, "/url", object{"url": address}, nil)
}

func (f firefox) evaluate(expression string) (value string, err error) {
	err = f.send(http.MethodPost, "/execute/sync", object{"script": "return " + expression, "args": []any{}}, &value)
	return value, err
}

func (f firefox) act(kind string, actions ...object) error {
	return f.send(http.MethodPost, "/actions", object{"actions": []object{{"type": kind, "id": kind, "actions": actions}}}, nil)
}

func (f firefox) clickAt(x, y float64, nth int) error {
	if nth > 1 { // WebDriver cannot set a click's count
		_, err := f.evaluate(fmt.Sprintf(`String(document.elementFromPoint(%f, %f).dispatchEvent(new MouseEvent("click", {bubbles: true, detail: %d})))`, x, y, nth))
		return err
	}
	if err := f.send(http.MethodDelete, "/actions", nil, nil); err != nil { // which starts a new series of clicks
		return err
	}
	return f.act("pointer", object{"type": "pointerMove", "x": int(x), "y": int(y)}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f firefox) moveTo(x, y float64) error {
	return f.act("pointer", object{"type": "pointerMove", "x": int(x), "y": int(y)})
}

func (f firefox) press(keys string) error {
	var actions []object
	for _, key := range strings.ReplaceAll(keys, enter, "\uE007") {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	return f.act("key", actions...)
}

func (f firefox) resize(width, height int) error {
	return f.send(http.MethodPost, "/window/rect", object{"width": width, "height": height + 90}, nil)
}

func (f firefox) picture() ([]byte, error) {
	var encoded string
	if err := f.send(http.MethodGet, "/moz/screenshot/full", nil, &encoded); err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(encoded)
}

func TestFirefox(t *testing.T) {
	admin := servicetest.Start(t, settings).Admin
	populate(admin).play(t, startFirefox(t), admin.HTTP, scenarios()...)
}
