package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/mcpproxy"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/schema"
)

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
	address := flags.String("url", "", "the server's streamable HTTP address, in place of a command")
	headers := flags.StringArray("header", nil, "a header for --url, as 'Name: value'; $NAME is read from the environment")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := mcpServer(args, *address, *headers)
		if err != nil {
			return err
		}
		if options.Grants, err = parseGrants(*grants); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		enrolling, cancel := context.WithTimeout(ctx, enrolTimeout)
		defer cancel()
		credential, err := enrol.Obtain(enrolling, "mcp", *dir)
		if err == nil {
			options.Service, err = credential.Service()
		}
		if err != nil {
			return err
		}
		options.Cwd, _ = os.Getwd()
		options.Log = cmd.ErrOrStderr()
		return mcpproxy.Run(ctx, &mcp.StdioTransport{}, server, options)
	}
	return cmd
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

func mcpServer(command []string, address string, headers []string) (mcp.Transport, error) {
	if (len(command) == 0) == (address == "") || len(headers) > 0 && address == "" {
		return nil, errors.New("give either the server's command after --, or --url with any --header; see 'whoasked mcp --help'")
	}
	if address == "" {
		child := exec.Command(command[0], command[1:]...)
		// The server is not trusted, and with the token it could write the session's history.
		child.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, remote.TokenVariable+"=") })
		child.Stderr = os.Stderr
		return &mcp.CommandTransport{Command: child}, nil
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
	return web, nil
}
