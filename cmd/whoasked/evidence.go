package main

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/keyring"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/internal/report/visible"
	"github.com/whoasked/whoasked/internal/service/datadir"
	"github.com/whoasked/whoasked/internal/store"
	"github.com/whoasked/whoasked/internal/store/evidence"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export SESSION", Short: "Write a session's evidence as a file that verifies offline", Args: needs("session")}
	query := filterFlags(cmd, "agent")
	output := cmd.Flags().StringP("output", "o", "", "the file to write (default: standard output)")
	return withService(cmd, func(in invocation) error {
		in.catchUp()
		which := query()
		which.Set("session", in.args[0])
		var file []byte
		if err := in.Do(in.ctx, http.MethodGet, "/v1/export?"+which.Encode(), nil, &file); err != nil {
			return err
		}
		if *output != "" {
			return os.WriteFile(*output, file, 0o600)
		}
		if isTerminal(in.out) {
			file = visible.JSON(file)
		}
		_, err := in.out.Write(file)
		return err
	})
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify [EXPORT-FILE]", Short: "Check that the log, or an export of it, is as it was written", Args: cobra.MaximumNArgs(1),
		Long: `Check that the log, or an export of it, is as it was written.

The log is read through the running service or, if --config names an external ClickHouse, straight
from there. Only public keys are needed. The exit status is 1 if anything was changed.`,
	}
	dir, file, asJSON := dataFlag(cmd), configFlag(cmd), jsonFlag(cmd)
	keyFile := cmd.Flags().String("key", "", "the public keys (default: the data folder's public.pem, or the service's own)")
	witnessFile := cmd.Flags().String("checkpoints", "", "checkpoints that a witness kept, to show a cut-off end")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := config.Load(*file)
		if err != nil {
			return err
		}
		offline := len(args) > 0 || settings.ClickHouse.DSN != ""
		keys, err := publicKeys(*keyFile, *dir, offline)
		if err != nil {
			return err
		}
		witnessed, err := readCheckpoints(*witnessFile)
		if err != nil {
			return err
		}
		spinner := startProgress(cmd.ErrOrStderr(), "verifying", 0)
		var result evidence.Report
		switch {
		case len(args) > 0:
			result, err = verifyFile(args[0], keys)
		case offline:
			result, err = verifyDirectly(cmd, settings.ClickHouse, keys, witnessed)
		default:
			result, err = verifyThroughService(cmd, *dir, keys, witnessed)
		}
		if spinner.Done(); err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), result)
		} else {
			printVerification(cmd.OutOrStdout(), result)
		}
		if err == nil && !result.OK {
			return errFound
		}
		return err
	}
	return cmd
}

func publicKeys(file, dir string, required bool) ([]ed25519.PublicKey, error) {
	switch {
	case file == "" && !required:
		return nil, nil
	case file == "" && dir == "":
		dir = remote.DefaultDir()
		fallthrough
	case file == "":
		file = datadir.Dir(dir).PublicKeys()
	}
	text, err := config.ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("%w; name the public keys with --key", err)
	}
	keys, err := keyring.ParsePublicPEM(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return keys, nil
}

func readCheckpoints(file string) (checkpoints [][]byte, err error) {
	if file == "" {
		return nil, nil
	}
	text, err := config.ReadText(file)
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); err == nil; {
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil {
			checkpoints = append(checkpoints, value.Clone())
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("reading the checkpoints in %s: %w", file, err)
	case len(checkpoints) == 0:
		return nil, fmt.Errorf("%s holds no checkpoint", file)
	}
	return checkpoints, nil
}

func verifyFile(name string, keys []ed25519.PublicKey) (evidence.Report, error) {
	data, err := config.ReadText(name)
	if err != nil {
		return evidence.Report{}, err
	}
	return store.VerifyExport(data, keys)
}

func verifyDirectly(cmd *cobra.Command, settings config.ClickHouse, keys []ed25519.PublicKey, witnessed [][]byte) (evidence.Report, error) {
	options, err := externalStore(settings)
	if err != nil {
		return evidence.Report{}, err
	}
	log, err := store.Open(options)
	if err != nil {
		return evidence.Report{}, err
	}
	defer log.Close()
	return log.Verify(cmd.Context(), keys, witnessed)
}

func verifyThroughService(cmd *cobra.Command, dir string, keys []ed25519.PublicKey, witnessed [][]byte) (result evidence.Report, err error) {
	running, err := remote.FindAsPerson(dir)
	if err == nil {
		invocation{Service: running, ctx: cmd.Context(), cmd: cmd}.catchUp()
		err = running.Do(cmd.Context(), http.MethodPost, "/v1/verify", map[string]any{"keys": keys, "checkpoints": witnessed}, &result)
	}
	return result, err
}

func printVerification(w io.Writer, result evidence.Report) {
	for _, problem := range result.Problems {
		fmt.Fprintln(w, problem)
	}
	outcome := "Intact"
	if !result.OK {
		outcome = "NOT intact: " + report.Count(len(result.Problems), "problem") + map[bool]string{true: " and more"}[result.Truncated]
	}
	switch {
	case result.Session != "":
		fmt.Fprintf(w, "%s. The file has %s of session %q, signed at %s UTC.\n", outcome, report.Count(int(result.Rows), "row"),
			result.Agent+"/"+result.Session, result.Signed.UTC().Format(time.DateTime))
		return
	case !result.OK && result.Rows == 0 && result.Checkpoints == 0:
		fmt.Fprintln(w, outcome+".")
		return
	}
	fmt.Fprintf(w, "%s. Checked %s against %s", outcome, report.Count(int(result.Rows), "row"), report.Count(result.Checkpoints, "signed checkpoint"))
	if !result.Signed.IsZero() {
		fmt.Fprintf(w, ", the newest from %s UTC", result.Signed.UTC().Format(time.DateTime))
	}
	fmt.Fprintln(w, ".")
	for _, e := range result.Erasures {
		fmt.Fprintf(w, "%s erased something from %s at %s UTC: %q\n", visible.Line(e.By), report.Count(int(e.Rows), "row"), e.Time.UTC().Format(time.DateTime), e.Reason)
		if e.Unfinished {
			fmt.Fprintln(w, "That erasure is not finished, and some rows still have the value. The service goes on with it; if its streams were lost, run it again.")
		}
	}
	if result.Unsigned > 0 {
		fmt.Fprintf(w, "No checkpoint vouches yet for the newest %s.\n", report.Count(int(result.Unsigned), "row"))
	}
}
