package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service/datadir"
)

// withKeyring finds the keyring's file as serve would.
func withKeyring(cmd *cobra.Command, run func(cmd *cobra.Command, dir datadir.Dir, path string) error) *cobra.Command {
	dir, file := cmd.Flags().String("data", "", "the data folder (default ~/.whoasked)"), configFlag(cmd)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := config.Load(*file)
		if err != nil {
			return err
		}
		folder := datadir.Dir(cmp.Or(*dir, remote.DefaultDir()))
		return run(cmd, folder, folder.Keyring(settings))
	}
	return cmd
}

func keysCommand() *cobra.Command {
	public := withKeyring(&cobra.Command{Use: "public", Short: "Print the public keys that verify the log"}, func(cmd *cobra.Command, _ datadir.Dir, path string) error {
		keys, err := keyring.Load(path)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(keys.PublicPEM())
		}
		return err
	})
	rotate := withKeyring(&cobra.Command{Use: "rotate", Short: "Add a new key while the service is stopped; the old ones still read"}, func(cmd *cobra.Command, dir datadir.Dir, path string) error {
		keys, err := keyring.Load(path)
		if err != nil {
			return err
		}
		unlock, err := dir.Lock()
		if err != nil {
			return err
		}
		defer unlock()
		keys.Rotate()
		if err := keys.Save(path); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Added key %s. Back up %s, give it to every worker, and start the service.\n", keys.Current().ID, path)
		return err
	})
	return parent("keys", "Work with the keyring", public, rotate)
}
