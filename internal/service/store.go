package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/whoasked/whoasked/internal/config"
	embeddedch "github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/store"
)

// ExternalStore returns the options for reaching the configured ClickHouse server.
func ExternalStore(settings config.ClickHouse) (options store.Options, err error) {
	options = store.Options{DSN: settings.DSN, Cluster: settings.Cluster}
	if options.Password, err = config.Secret(settings.PasswordFile, settings.PasswordEnv); err != nil {
		return options, fmt.Errorf("clickhouse: %w", err)
	}
	if options.TLS, err = settings.TLS.Load(); err != nil {
		return options, fmt.Errorf("clickhouse.tls: %w", err)
	}
	return options, nil
}

func (s *Service) openStore(ctx context.Context) (err error) {
	settings := s.options.Config
	var options store.Options
	if settings.ClickHouse.DSN != "" {
		options, err = ExternalStore(settings.ClickHouse)
	} else if s.ClickHouse, err = embeddedch.Start(ctx, embeddedch.Options{Dir: s.options.Dir.ClickHouse(), Log: s.options.Log, Progress: s.options.Progress}); err == nil {
		s.onClose(func() { _ = s.ClickHouse.Close() })
		options.DSN = s.ClickHouse.DSN()
	}
	if err != nil {
		return err
	}
	options.Retention, options.NoSync, options.Log = time.Duration(settings.Retention), !settings.Fsync, s.options.Log
	options.Signer, options.PublicKeys = s.keys.Current().Signer(), s.keys.PublicKeys()
	if settings.Checkpoints.URL != "" {
		options.OnCheckpoint = s.tellWitness
	}
	if s.store, err = store.Open(options); err != nil {
		return err
	}
	s.onClose(func() { _ = s.store.Close() })

	// The gate works without ClickHouse, so an outage must not keep it from starting.
	reach, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err = s.store.Check(reach); !errors.Is(err, store.ErrUnfit) {
		err = s.store.Migrate(reach)
	}
	if errors.Is(err, store.ErrUnfit) || errors.Is(err, store.ErrNewerSchema) {
		return err
	} else if err != nil {
		s.options.Log.Warn("ClickHouse cannot be used; records wait in the journal until it can", "error", err)
	}
	return nil
}

// tellWitness posts a signed checkpoint. Its URL may hold a secret, so no error repeats it.
func (s *Service) tellWitness(ctx context.Context, checkpoint []byte) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.options.Config.Checkpoints.URL, bytes.NewReader(checkpoint))
	if err != nil {
		return errors.New("checkpoints.url is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("the witness answered " + response.Status)
	}
	return nil
}
