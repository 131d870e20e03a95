package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/mcpproxy"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

const clientSecretVariable = "WHOASKED_OAUTH_CLIENT_SECRET"

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp (-- COMMAND... | --url URL)",
		Short: "Stand in for an MCP server, and check each tool call on its way there",
		Example: `  whoasked mcp --task "Triage the inbox" -- mail-server --stdio
  whoasked mcp --grant '{"effect":"read"}' --url https://mcp.example.com/mcp --header 'Authorization: Bearer $MAIL_KEY'`,
	}
	var options mcpproxy.Options
	flags, dir := cmd.Flags(), dataFlag(cmd)
	flags.SetInterspersed(false)
	flags.StringVar(&options.Task, "task", "", "what the user asked for")
	flags.StringVar(&options.User, "user", "", "who asked")
	flags.StringVar(&options.Session, "session", "", "the session; give the same to several proxies to judge them together (default: a new one)")
	grants := flags.StringArray("grant", nil, "a grant as JSON; once there is one, every other call is denied")
	flags.BoolVar(&options.Observe, "observe", remote.ObserveFromEnvironment(),
		"ask for a trial, which needs allow_observe; also "+remote.ObserveVariable+"=1")
	address := flags.String("url", "", "the server's streamable HTTP address, in place of a command")
	headers := flags.StringArray("header", nil, "a header for --url, as 'Name: value'; $NAME is read from the environment")
	oauth := &mcpproxy.OAuth{ClientSecret: os.Getenv(clientSecretVariable)}
	flags.StringVar(&oauth.ClientID, "oauth-client-id", "", "the OAuth client for --url, if the server registers none by itself; its secret is read from "+clientSecretVariable)
	flags.IntVar(&oauth.Port, "oauth-port", 0, "the port of that client's redirect address, http://127.0.0.1:PORT/callback (default: a free one)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Log, options.Version, options.Cwd = cmd.ErrOrStderr(), version(), mcpproxy.Workspace(args)
		kept := mcpServerDir(args, *address)
		options.Descriptions, oauth.File, oauth.Log = filepath.Join(kept, "descriptions.json"), filepath.Join(kept, "oauth.json"), options.Log
		server, err := mcpServer(args, *address, *headers, oauth)
		if err != nil {
			return err
		}
		if options.Grants, err = parseGrants(*grants); err != nil {
			return err
		}
		options.Data = *dir
		options.Enrol = enrolAs("mcp", *dir)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return mcpproxy.Run(ctx, &mcp.StdioTransport{}, server, options)
	}
	return cmd
}

// mcpServerDir holds what is kept for one server. The same command can be another server in another folder.
func mcpServerDir(command []string, address string) string {
	place := address
	if place == "" {
		place, _ = os.Getwd()
	}
	return filepath.Join(enrol.Dir("mcp"), "servers", convert.Digest(append([]string{place}, command...)...))
}

func parseGrants(texts []string) (grants []schema.Grant, err error) {
	for i, text := range texts {
		var grant schema.Grant
		if json.Unmarshal([]byte(text), &grant, json.RejectUnknownMembers(true)) != nil {
			return nil, fmt.Errorf(`--grant number %d must be JSON such as {"tool":"send_email","targets":["*@example.com"],"ttl":"10m","uses":1}`, i+1)
		}
		grants = append(grants, grant)
	}
	return grants, schema.Event{Type: schema.Request, Session: "flags", Grants: grants}.Validate()
}

func mcpServer(command []string, address string, headers []string, oauth *mcpproxy.OAuth) (mcp.Transport, error) {
	if (len(command) == 0) == (address == "") || len(headers) > 0 && address == "" {
		return nil, errors.New("give either the server's command after --, or --url with any --header; see 'whoasked mcp --help'")
	}
	if address == "" {
		child := exec.Command(command[0], command[1:]...)
		// The server is not trusted, and with the token it could write the session's history.
		child.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
			name, _, _ := strings.Cut(setting, "=")
			return strings.EqualFold(name, remote.TokenVariable) || strings.EqualFold(name, clientSecretVariable)
		})
		child.Stderr = os.Stderr
		// Clients kill the proxy within seconds of closing it, and a server that had not ended by then would be left running.
		return &mcp.CommandTransport{Command: child, TerminateDuration: time.Second}, nil
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--url must be an http or https address")
	}
	web := &mcpproxy.Web{URL: address, Header: http.Header{}}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--header must be written 'Name: value'")
		}
		web.Header.Add(strings.TrimSpace(name), os.ExpandEnv(strings.TrimSpace(value)))
	}
	if web.Header.Get("Authorization") == "" {
		web.OAuth = oauth
	}
	return web, nil
}
