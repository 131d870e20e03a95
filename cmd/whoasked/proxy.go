package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/internal/adapters/enrol"
	"github.com/whoasked/whoasked/internal/adapters/modelproxy"
	"github.com/whoasked/whoasked/internal/adapters/outbox"
	"github.com/whoasked/whoasked/internal/remote"
)

func proxyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proxy --upstream URL",
		Short: "Stand in for a model's API, and check each tool call on its way to the agent",
		Example: `  whoasked proxy --upstream https://api.openai.com      # then OPENAI_BASE_URL=http://127.0.0.1:7481/v1
  whoasked proxy --upstream https://api.anthropic.com   # then ANTHROPIC_BASE_URL=http://127.0.0.1:7481`,
		Args: cobra.NoArgs,
	}
	var options modelproxy.Options
	flags, dir := cmd.Flags(), dataFlag(cmd)
	upstream := flags.String("upstream", "", "the address of the model's API, or of a gateway")
	listen := flags.String("listen", "127.0.0.1:7481", "where to listen; beyond loopback, callers need the header Whoasked-Token")
	flags.DurationVar(&options.Wait, "wait", 2*time.Minute, "how long a held call waits for a person")
	flags.BoolVar(&options.Observe, "observe", remote.ObserveFromEnvironment(),
		"ask for a trial, which needs allow_observe; also "+remote.ObserveVariable+"=1")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Upstream, err = parseUpstream(*upstream); err != nil {
			return err
		}
		if options.Wait < 0 {
			return errors.New("--wait must not be negative")
		}
		options.Log, options.Memory = cmd.ErrOrStderr(), outbox.Outbox{Name: "proxy", Data: *dir, Observe: options.Observe}
		options.Marks = filepath.Join(enrol.Dir("proxy"), "marks-1", convert.Digest(options.Upstream.Hostname()))
		options.Enrol = enrolAs("proxy", *dir)
		const streamsGC = 100 // open streams are most of the heap
		tuneGC(streamsGC)
		listener, err := net.Listen("tcp", *listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		defer listener.Close()
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return modelproxy.Serve(ctx, listener, options, func() {
			fmt.Fprintf(options.Log, "whoasked listens on http://%s in place of %s\n", listener.Addr(), options.Upstream.Host)
		})
	}
	return cmd
}

func parseUpstream(address string) (*url.URL, error) {
	upstream, err := url.Parse(address)
	switch {
	case err != nil || upstream.Host == "" || upstream.Scheme != "http" && upstream.Scheme != "https":
		return nil, errors.New("--upstream must be an http or https address, such as https://api.openai.com")
	case upstream.User != nil:
		return nil, errors.New("--upstream must not hold a password, since each client sends its own key")
	}
	return upstream, nil
}

// enrolAs finds the service, and makes the agent a token if it finds an admin's.
func enrolAs(name, dir string) func(context.Context) (remote.Service, error) {
	return func(ctx context.Context) (remote.Service, error) {
		ctx, cancel := context.WithTimeout(ctx, enrolTimeout)
		defer cancel()
		credential, err := enrol.Obtain(ctx, name, dir)
		if err != nil {
			return remote.Service{}, err
		}
		return credential.Service()
	}
}
