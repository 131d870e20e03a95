package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/report"
)

func eraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "erase --text VALUE | --user NAME", Short: "Take a value, or a user's words, out of all that is stored",
		Long: `Take a value, or a user's words, out of all that is stored.

Without --yes it only lists what it would erase. Each changed record is covered by a signed tombstone,
so the log still verifies. Backups, exports and alerts that were already sent are out of its reach.`,
	}
	text := cmd.Flags().String("text", "", "the value to erase wherever it appears; - reads it from standard input, which keeps it out of the shell's history")
	user := cmd.Flags().String("user", "", "the user whose name, requests and arguments to erase")
	reason := cmd.Flags().String("reason", "", "why, for the tombstones; it must not hold the value")
	yes := cmd.Flags().Bool("yes", false, "erase, which cannot be undone")
	return withService(cmd, func(in invocation) error {
		switch {
		case (*text == "") == (*user == ""):
			return errors.New("give either --text or --user")
		case *yes && strings.TrimSpace(*reason) == "":
			return errors.New("say why with --reason")
		case *text == "-":
			typed, err := io.ReadAll(transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop)))
			if err != nil {
				return err
			}
			*text = string(typed)
		}
		var result record.Erased
		spinner := startProgress(cmd.ErrOrStderr(), "searching every record", 0)
		err := in.Do(in.ctx, http.MethodPost, "/v1/erasures", map[string]any{"text": *text, "user": *user, "reason": *reason, "erase": *yes}, &result)
		switch spinner.Done(); {
		case err != nil:
			return err
		case in.asJSON:
			return printJSON(in.out, result)
		}
		return printErased(in.out, result)
	})
}

func printErased(w io.Writer, result record.Erased) error {
	err := printList(w, false, result.Sessions, "No stored record holds it.", "FIRST AGENT SESSION RECORDS", func(s record.ErasedSession) []string {
		return []string{s.First.Local().Format(time.DateTime), s.Agent, s.Session, strconv.Itoa(s.Records)}
	})
	if result.More {
		fmt.Fprintln(w, "There are more sessions.")
	}
	records, live := report.Count(result.Records, "record"), report.Count(result.LiveSessions, "live session")
	if result.Erased {
		fmt.Fprintf(w, "Erased it from %s, and ended %s. Backups, exports and alerts that were already sent still have it.\n", records, live)
	} else if result.Records+result.LiveSessions > 0 {
		fmt.Fprintf(w, "Nothing was changed. With --yes, it is erased from %s, and %s will be forgotten, and hold more calls.\n", records, live)
	}
	for _, id := range result.Revocations {
		fmt.Fprintf(w, "The revocation %s names it, and stays in force. To erase that too, run 'whoasked restore %[1]s' and erase again.\n", id)
	}
	return err
}
