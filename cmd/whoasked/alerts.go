package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/alerts"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service/datadir"
)

func alertsCommand() *cobra.Command {
	secret := withKeyring(&cobra.Command{Use: "secret", Short: "Print the secret that verifies webhooks"}, func(cmd *cobra.Command, _ datadir.Dir, path string) error {
		keys, err := keyring.Load(path)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), alerts.Secret(keys))
		}
		return err
	})
	return parent("alerts", "Work with the alert receivers", testAlertsCommand(), secret)
}

type receiverTrial struct {
	Receiver string `json:"receiver"`
	OK       bool   `json:"ok"`
	Error    string `json:"error,omitzero"`
}

func testAlertsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "test", Short: "Send a test alert to each receiver; status 1 if one does not take it"}
	asJSON := jsonFlag(cmd)
	return withKeyring(cmd, func(cmd *cobra.Command, dir datadir.Dir, keyFile string) error {
		receivers, err := openReceivers(cmd.Flag("config").Value.String(), dir, keyFile)
		if err != nil {
			return err
		}
		trials := make([]receiverTrial, len(receivers))
		var all sync.WaitGroup
		for i, receiver := range receivers {
			all.Go(func() {
				trials[i] = receiverTrial{Receiver: receiver.Name, OK: true}
				if err := receiver.Test(cmd.Context()); err != nil {
					trials[i].OK, trials[i].Error = false, err.Error()
				}
			})
		}
		all.Wait()
		err = printList(cmd.OutOrStdout(), *asJSON, trials, "", "RECEIVER RESULT", func(t receiverTrial) []string {
			return []string{t.Receiver, cmp.Or(t.Error, "delivered")}
		})
		if err == nil && slices.ContainsFunc(trials, func(t receiverTrial) bool { return !t.OK }) {
			return errFound
		}
		return err
	})
}

// openReceivers works whether or not the service runs.
func openReceivers(configFile string, dir datadir.Dir, keyFile string) ([]*alerts.Receiver, error) {
	settings, err := config.Load(configFile)
	if err != nil {
		return nil, err
	}
	if len(settings.Alerts) == 0 {
		return nil, errors.New("no receiver is configured; pass --config with a file that lists some under alerts")
	}
	keys, err := keyring.Load(keyFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	running, _ := remote.Find(string(dir))
	publicURL := cmp.Or(strings.TrimSuffix(settings.PublicURL, "/"), running.HTTP, "http://127.0.0.1:7480")
	return alerts.Open(alerts.Options{Config: settings, Keys: keys, PublicURL: publicURL})
}
