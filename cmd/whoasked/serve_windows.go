package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/store"
)

// This build leaves out the service, whose ClickHouse does not run on Windows.
var errNoServer = errors.New("this build has no service; run it on Linux or macOS, and set WHOASKED_URL and WHOASKED_TOKEN here")

func absent(name string) *cobra.Command {
	return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error { return errNoServer }}
}

func serveCommand() *cobra.Command { return absent("serve") }
func demoCommand() *cobra.Command  { return absent("demo") }
func natsCommand() *cobra.Command  { return absent("nats") }

func runChildIfAsked() {}

func externalStore(config.ClickHouse) (store.Options, error) { return store.Options{}, errNoServer }
