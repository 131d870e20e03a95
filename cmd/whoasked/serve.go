//go:build !windows

package main

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/embedded/clickhouse"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service"
	"github.com/whoasked/whoasked/internal/service/datadir"
	"github.com/whoasked/whoasked/internal/store"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Run the service", Args: cobra.NoArgs}
	var options service.Options
	dir, file := cmd.Flags().String("data", remote.DefaultDir(), "the data folder"), configFlag(cmd)
	cmd.Flags().StringVar(&options.HTTP, "http", "127.0.0.1:7480", "where the API and the console listen; port 0 picks a free one")
	cmd.Flags().StringVar(&options.NATSListen, "nats-listen", "127.0.0.1:7422", "where the embedded NATS listens")
	cmd.Flags().BoolVar(&options.Plaintext, "allow-plaintext", false, "listen beyond loopback without TLS")
	cmd.Flags().StringSliceVar(&options.AcceptLoss, "accept-loss", nil, "go on without this `stream`, if the start finds it lost or damaged")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Config, err = config.Load(*file); err != nil {
			return err
		}
		limitMemory(options.Config)
		options.OnHuge = collectSooner()
		log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		options.Dir, options.ConfigFile, options.Log, options.Progress = datadir.Dir(*dir), *file, log, terminal(cmd)
		ctx, stop := untilSignal(cmd)
		defer stop()
		signal.Ignore(syscall.SIGHUP) // changes are picked up without it
		running, err := service.Start(ctx, options)
		if ctx.Err() != nil && err != nil {
			return nil
		}
		if err != nil {
			return err
		}
		defer running.Close()
		log.Info("ready", "http", running.Connection.HTTP, "nats", running.Connection.NATS, "data", *dir)
		if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
			log.Warn("systemd could not be told that the service is ready", "error", err)
		}
		select {
		case err = <-running.Failed():
		case <-ctx.Done():
			stop() // a second signal ends the process at once
			log.Info("shutting down")
		}
		return err
	}
	return cmd
}

func runChildIfAsked() { clickhouse.RunChildIfAsked() }

func externalStore(settings config.ClickHouse) (store.Options, error) {
	return service.ExternalStore(settings)
}

func untilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}

// terminal is standard error if a person is watching it, and otherwise nil.
func terminal(cmd *cobra.Command) io.Writer {
	if isTerminal(cmd.ErrOrStderr()) {
		return cmd.ErrOrStderr()
	}
	return nil
}
