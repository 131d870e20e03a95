package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/api/tokens"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
)

func tokenCommand() *cobra.Command {
	return parent("token", "Manage the tokens of agents and people", addTokenCommand(), listTokensCommand(), rotateTokenCommand(), removeTokenCommand())
}

func addTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add NAME --role ROLE", Short: "Make a token, and print it once", Args: needs("name")}
	role := cmd.Flags().String("role", "", "agent, viewer, approver, responder or admin")
	agents := cmd.Flags().StringSlice("agents", nil, "limit a viewer, an approver or a responder to the agents that match these patterns")
	owner := cmd.Flags().String("owner", "", "the `person` to whom it belongs, such as a mail address")
	expires := cmd.Flags().String("expires", "", "its `end`: a time from now such as 90d, or a date (default: none)")
	return withService(cmd, func(in invocation) error {
		return issueToken(in, "/v1/tokens", struct {
			Name    string   `json:"name"`
			Role    string   `json:"role"`
			Agents  []string `json:"agents"`
			Owner   string   `json:"owner,omitzero"`
			Expires string   `json:"expires,omitzero"`
		}{in.args[0], *role, *agents, *owner, *expires})
	})
}

func rotateTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rotate NAME", Short: "Give a token a new secret, and print it once", Args: needs("name")}
	overlap := cmd.Flags().String("overlap", "24h", "how `long` the old secret still works; 0 ends it now")
	expires := cmd.Flags().String("expires", "", "the new secret's `end` (default: it lasts as long as the old one did)")
	return withService(cmd, func(in invocation) error {
		return issueToken(in, "/v1/tokens/"+url.PathEscape(in.args[0])+"/rotate", map[string]string{"overlap": *overlap, "expires": *expires})
	})
}

// issuedToken is a token with its secret.
type issuedToken struct {
	Name    string    `json:"name"`
	Role    string    `json:"role"`
	Token   string    `json:"token"`
	Owner   string    `json:"owner,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
}

func issueToken(in invocation, path string, request any) error {
	var made issuedToken
	if err := in.Do(in.ctx, http.MethodPost, path, request, &made); err != nil {
		return err
	}
	if until := ""; !in.asJSON {
		if !made.Expires.IsZero() {
			until = ", until " + timeOrNever(made.Expires) + " UTC"
		}
		fmt.Fprintf(in.cmd.ErrOrStderr(), "The token of %s %s%s. It is not shown again.\n", made.Role, made.Name, until)
	}
	return in.result(made, "%s", made.Token)
}

func timeOrNever(at time.Time) string {
	if at.IsZero() {
		return "never"
	}
	return at.UTC().Format(time.DateTime)
}

func listTokensCommand() *cobra.Command {
	type listed struct {
		tokens.Token
		State tokens.State `json:"state,omitzero"`
	}
	return withService(&cobra.Command{Use: "list", Short: "List the tokens, with their owners, ends and last uses"}, func(in invocation) error {
		all, _, err := remote.List[listed](in.ctx, in.Service, "/v1/tokens", url.Values{}, 0)
		if err != nil {
			return err
		}
		ending := 0
		err = printList(in.out, in.asJSON, all, "No tokens.", "NAME ROLE CREATED AGENTS OWNER USED EXPIRES", func(t listed) []string {
			if t.State == tokens.Ending {
				ending++
			}
			end := timeOrNever(t.Expires) + map[tokens.State]string{tokens.Ending: " (soon)", tokens.Expired: " (expired)"}[t.State]
			return []string{t.Name, string(t.Role), timeOrNever(t.Created), cmp.Or(strings.Join(t.Agents, ","), "-"), cmp.Or(t.Owner, "-"), timeOrNever(t.LastUsed), end}
		})
		if ending > 0 {
			fmt.Fprintf(in.cmd.ErrOrStderr(), "%s will soon expire. Renew one with 'whoasked token rotate NAME'.\n", report.Count(ending, "token"))
		}
		return err
	})
}

func removeTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME | --owner PERSON", Short: "Remove a token, or all that a person holds, and cut the connections"}
	owner := cmd.Flags().String("owner", "", "remove every token of this `person`, and end their sign-ins")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *owner == "" {
			return needs("name")(cmd, args)
		}
		if len(args) > 0 {
			return errors.New("give a name or --owner, not both")
		}
		return nil
	}
	return withService(cmd, func(in invocation) (err error) {
		var removed struct {
			Items []tokens.Token `json:"items"`
		}
		if *owner != "" {
			err = in.Do(in.ctx, http.MethodPost, "/v1/offboardings", map[string]string{"owner": *owner}, &removed)
		} else {
			removed.Items = make([]tokens.Token, 1)
			err = in.Do(in.ctx, http.MethodDelete, "/v1/tokens/"+url.PathEscape(in.args[0]), nil, &removed.Items[0])
		}
		for _, token := range removed.Items {
			if err == nil && token.SignIn != "" {
				err = in.result(token, "Ended a sign-in of %s.", token.Name)
			} else if err == nil {
				err = in.result(token, "Removed the token of %s %s.", token.Role, token.Name)
			}
		}
		return err
	})
}
