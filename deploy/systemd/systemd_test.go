//go:build linux

// Package systemd_test checks the unit as far as that goes without systemd.
package systemd_test

import (
	"crypto/rand"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/whoasked/whoasked/internal/servicetest"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestTheUnitWaitsUntilTheServiceSaysItIsReady(t *testing.T) {
	unit, err := os.ReadFile("whoasked.service")
	servicetest.Must(t, err)
	if !strings.Contains(string(unit), "\nType=notify\n") {
		t.Error("systemctl would return before the service is ready")
	}
	name := "@whoasked-test-" + rand.Text()
	socket, err := net.ListenPacket("unixgram", name)
	servicetest.Must(t, err)
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", name)
	servicetest.Serve(t, "")

	message := make([]byte, 64)
	servicetest.Must(t, socket.SetReadDeadline(time.Now().Add(time.Minute)))
	n, _, err := socket.ReadFrom(message)
	if err != nil || string(message[:n]) != "READY=1" {
		t.Errorf("got %q, %v", message[:n], err)
	}
}
