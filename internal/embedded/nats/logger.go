package nats

import (
	"fmt"
	"log/slog"
	"strings"
)

// logger passes on the server's own troubles. Lines about a client, or about a
// message, are dropped: they quote subjects and user names, which may hold secrets.
type logger struct {
	log   *slog.Logger
	fatal chan error
}

func newLogger(log *slog.Logger) *logger { return &logger{log, make(chan error, 1)} }

func (l *logger) Warnf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	expected := strings.HasPrefix(line, "Maximum payloads over")
	if !expected && !strings.Contains(line, " - cid:") && !strings.Contains(line, "whoasked.") {
		l.log.Warn("NATS: " + line)
	}
}

func (l *logger) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l *logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}
