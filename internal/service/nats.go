package service

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/mod/semver"

	"github.com/whoasked/whoasked/internal/api/exceptions"
	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/config"
	embeddednats "github.com/whoasked/whoasked/internal/embedded/nats"
	"github.com/whoasked/whoasked/internal/pipeline/provision"
	"github.com/whoasked/whoasked/internal/retry"
)

// oldestNATS brought streams their metadata and subject transforms.
const oldestNATS = "2.10"

func (s *Service) openNATS() (err error) {
	settings := s.options.Config.NATS
	options := []nats.Option{
		nats.Name("whoasked"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(5 * time.Second),
		// A write that the library held back could land after its worker has given it up.
		nats.ReconnectBufSize(-1),
		// The library's own handler prints subjects, which hold session names.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				s.options.Log.Warn("lost the connection to NATS", "error", err)
			}
		}),
	}
	if settings.URL == "" {
		err = s.embedNATS(options)
	} else {
		err = s.dialNATS(settings, options)
	}
	if err != nil {
		return err
	}
	s.onClose(s.conn.Close)
	return nil
}

// openBuckets loads the tokens, the sign-ins and the saved exceptions.
func (s *Service) openBuckets(ctx context.Context, open provision.Opener) (err error) {
	if s.tokens, err = tokens.Open(ctx, open, s.cutOff); err != nil {
		return err
	}
	s.onClose(s.tokens.Close)
	s.metrics.Tokens(s.tokens.List)
	if err := s.openSignIns(ctx, open); err != nil {
		return err
	}
	if s.saved.Saved, err = exceptions.Open(ctx, open); err == nil {
		_, err = s.loadSaved(ctx)
	}
	return err
}

func (s *Service) embedNATS(options []nats.Option) error {
	certificate, err := s.certificateFor("--nats-listen", s.options.NATSListen)
	if err != nil {
		return err
	}
	if s.bus, err = embeddednats.Start(embeddednats.Options{
		Dir: s.options.Dir.Streams(), Listen: s.options.NATSListen, TLS: certificate,
		Keys: s.keys, Fsync: s.options.Config.Fsync, AcceptLoss: s.options.AcceptLoss, Log: s.options.Log,
	}); err != nil {
		return err
	}
	s.onClose(s.bus.Close)
	s.Connection.NATS = s.bus.URL()
	s.conn, err = s.bus.Connect(options...)
	return err
}

func (s *Service) dialNATS(settings config.NATS, options []nats.Option) error {
	password, err := config.Secret(settings.PasswordFile, settings.PasswordEnv)
	if err != nil {
		return fmt.Errorf("nats: %w", err)
	}
	trust, err := settings.TLS.Load()
	if err != nil {
		return fmt.Errorf("nats.tls: %w", err)
	}
	switch {
	case settings.CredentialsFile != "":
		options = append(options, nats.UserCredentials(settings.CredentialsFile))
	case settings.User != "":
		options = append(options, nats.UserInfo(settings.User, password))
	case password != "":
		options = append(options, nats.Token(password))
	}
	if trust != nil {
		options = append(options, nats.Secure(trust))
	}
	if s.Connection.NATS, err = withoutCredentials(settings.URL); err != nil {
		return err
	}
	if s.conn, err = nats.Connect(settings.URL, options...); err != nil {
		return fmt.Errorf("connecting to NATS at %s: %w", s.Connection.NATS, err)
	}
	// An older server would make the streams without the settings that it does not know.
	if version := s.conn.ConnectedServerVersion(); semver.Compare(semver.MajorMinor("v"+version), "v"+oldestNATS) < 0 {
		s.conn.Close()
		return fmt.Errorf("the NATS server at %s is version %s; whoasked needs %s or newer", s.Connection.NATS, version, oldestNATS)
	}
	if s.conn.MaxPayload() < embeddednats.MaxPayload {
		s.options.Log.Warn("the NATS server's max_payload is below 9MB, so larger events will be refused", "max_payload", s.conn.MaxPayload())
	}
	return nil
}

func withoutCredentials(list string) (string, error) {
	var clean []string
	for address := range strings.SplitSeq(list, ",") {
		parsed, err := url.Parse(strings.TrimSpace(address))
		if err != nil || parsed.Host == "" {
			return "", errors.New("nats.url must be one or more URLs such as nats://HOST:4222, separated by commas")
		}
		parsed.User = nil
		clean = append(clean, parsed.String())
	}
	return strings.Join(clean, ","), nil
}

// watchEmbeddedNATS ends the service when its streams have failed, since only a restart brings them back.
func (s *Service) watchEmbeddedNATS(ctx context.Context) {
	for s.bus != nil && retry.Next(ctx, 3*time.Second) {
		if !s.bus.Working() {
			s.fail(errors.New("the embedded NATS can no longer write to its folder; free some disk space and start again"))
			return
		}
	}
}
