package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report/visible"
)

// granted is what the service gives once the person has agreed.
type granted struct {
	Waiting string                 `json:"waiting"`
	SignIn  issuedToken            `json:"sign_in"`
	Agents  map[string]issuedToken `json:"agents"`
}

func tell(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), visible.Line(fmt.Sprintf(format, args...)))
}

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "login [URL]", Short: "Sign in with your company's account, and enrol this machine's agents", Args: cobra.MaximumNArgs(1),
		Long: "Sign in with your company's account, and enrol this machine's agents.\n\n" +
			"The sign-in is kept on disk, where an agent could read it, so it can only view. To act with your whole role:\n\n" +
			"  export " + remote.TokenVariable + "=$(whoasked login --print)",
	}
	kinds := cmd.Flags().StringSlice("enrol", nil, "get tokens of your own for these `agents`, such as claude-code, codex or mcp")
	printed := cmd.Flags().Bool("print", false, "print a token with your whole role, and do not keep it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		login, _ := remote.SavedLogin()
		address := strings.TrimSuffix(cmp.Or(strings.Join(args, ""), os.Getenv(remote.URLVariable), login.HTTP), "/")
		if at, err := url.Parse(address); err != nil || at.Scheme != "https" && (at.Scheme != "http" || !config.IsLoopback(at.Hostname())) {
			return errors.New("give the service's https URL, as in 'whoasked login https://whoasked.example.com'")
		}
		before := map[string]string{}
		for _, kind := range *kinds {
			saved, _ := enrol.Saved(kind)
			before[kind] = saved.Agent
		}
		got, err := deviceFlow(cmd, remote.Service{HTTP: address}, map[string]any{"keep": !*printed, "enrol": before})
		if err != nil {
			return err
		}
		for _, kind := range slices.Sorted(maps.Keys(before)) {
			agent := got.Agents[kind]
			if err := (enrol.Credential{Agent: agent.Name, HTTP: address, Token: agent.Token, Owner: agent.Owner}).Save(kind); err != nil {
				return err
			}
			tell(cmd, "%s is enrolled as agent %s, until %s UTC.", kind, agent.Name, timeOrNever(agent.Expires))
			if kind != "mcp" {
				tell(cmd, "If it has no hook yet, run 'whoasked hook install %s'.", kind)
			}
		}
		if login.HTTP != address {
			login = remote.Login{HTTP: address}
		}
		if me := got.SignIn; me.Token != "" {
			tell(cmd, "Signed in as %s, with the role %s, until %s UTC.", me.Name, me.Role, timeOrNever(me.Expires))
			if *printed {
				fmt.Fprintln(cmd.OutOrStdout(), visible.Line(me.Token))
			} else {
				login.Token, login.Expires = me.Token, me.Expires
			}
		}
		data, err := json.Marshal(login)
		if err = cmp.Or(err, os.MkdirAll(remote.DefaultDir(), 0o700)); err != nil {
			return err
		}
		return maybe.WriteFile(remote.LoginFile(), data, 0o600)
	}
	return cmd
}

// deviceFlow waits for the person, also through an outage, for the ten minutes that its ticket lasts.
func deviceFlow(cmd *cobra.Command, service remote.Service, wish any) (got granted, err error) {
	post := func(path string, in, out any) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), 30*time.Second)
		defer cancel()
		return service.Do(ctx, http.MethodPost, path, in, out)
	}
	var prompt struct {
		Ticket   string `json:"ticket"`
		URL      string `json:"url"`
		Code     string `json:"code"`
		Interval int    `json:"interval"`
	}
	if err := post("/v1/sign-in/device", wish, &prompt); err != nil {
		return got, err
	}
	tell(cmd, "Open %s on any device, and confirm the code %s.", prompt.URL, prompt.Code)
	giveUp := time.Now().Add(10 * time.Minute)
	for pause := time.Duration(max(prompt.Interval, 1)) * time.Second; ; {
		time.Sleep(pause)
		got = granted{}
		switch err := post("/v1/sign-in/poll", map[string]string{"ticket": prompt.Ticket}, &got); {
		case err != nil && !remote.Lasting(err) && time.Now().Before(giveUp) && cmd.Context().Err() == nil:
			tell(cmd, "Still waiting: %s.", err)
		case err != nil || got.Waiting == "":
			return got, err
		case got.Waiting == "slow_down":
			pause += 5 * time.Second
		}
	}
}

func logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "End the sign-in that login has kept", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			login, ok := remote.SavedLogin()
			if !ok {
				tell(cmd, "You are not signed in.")
				return nil
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), enrolTimeout)
			defer cancel()
			err := remote.Service{HTTP: login.HTTP, Token: login.Token}.Do(ctx, http.MethodDelete, "/v1/sign-in", nil, nil)
			if err != nil && !remote.Lasting(err) {
				tell(cmd, "The service could not be told, so a copy of the sign-in would work until %s UTC: %s.", timeOrNever(login.Expires), err)
			}
			tell(cmd, "Signed out. Enrolled agents keep their tokens.")
			return os.Remove(remote.LoginFile())
		},
	}
}
