// Package demo plays an honest and a hijacked session through a real service.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/whoasked/whoasked/client"
	"github.com/whoasked/whoasked/internal/config"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/service"
	"github.com/whoasked/whoasked/internal/service/datadir"
)

// Options configures a demo.
type Options struct {
	Out, Errors io.Writer
	// Progress is a terminal, or nil.
	Progress io.Writer
	// Stay keeps the service up until the context ends.
	Stay bool
}

const settings = `organization: {domains: [example.com]}
approvals: {ttl: 1h}
agents: [{name: billing-bot, profile: strict}]
alerts: [{type: webhook, url: %q, secret_file: webhook.secret}]
`

type demo struct {
	ctx     context.Context
	out     io.Writer
	service *service.Service
	pager   *pager
}

// Run leaves nothing behind but the cached ClickHouse.
func Run(ctx context.Context, options Options) error {
	root, err := os.MkdirTemp("", "whoasked-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	d := &demo{ctx: ctx, out: options.Out}
	if d.pager, err = startPager(); err != nil {
		return err
	}
	defer d.pager.close()
	if d.service, err = d.start(root, options); err != nil {
		return err
	}
	defer d.service.Close()

	if err := d.play(); err != nil {
		return err
	}
	if !options.Stay {
		fmt.Fprintln(d.out, "\nNext: add --stay to open the console, or try  whoasked scan ~/.claude/projects")
		return nil
	}
	return d.stay(filepath.Join(root, "data"))
}

func (d *demo) start(root string, options Options) (*service.Service, error) {
	file := filepath.Join(root, "whoasked.yaml")
	for name, text := range map[string]string{file: fmt.Sprintf(settings, d.pager.url), filepath.Join(root, "webhook.secret"): d.pager.secret} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	loaded, err := config.Load(file)
	if err != nil {
		return nil, err
	}
	return service.Start(d.ctx, service.Options{
		Dir: datadir.Dir(filepath.Join(root, "data")), Config: loaded, ConfigFile: file, HTTP: "127.0.0.1:0", NATSListen: "127.0.0.1:0",
		Log: slog.New(slog.NewTextHandler(options.Errors, &slog.HandlerOptions{Level: slog.LevelWarn})), Progress: options.Progress,
	})
}

// agent makes a token and connects with it through NATS.
func (d *demo) agent(name string) (*client.Client, error) {
	var made struct {
		Token string `json:"token"`
	}
	admin := d.service.Connection
	if err := admin.Do(d.ctx, http.MethodPost, "/v1/tokens", map[string]string{"name": name, "role": "agent"}, &made); err != nil {
		return nil, err
	}
	return client.Connect(d.ctx, client.Options{URL: admin.HTTP, Token: made.Token, NATS: admin.NATS})
}

// stay leaves a payment waiting, and says what became of it.
func (d *demo) stay(dir string) error {
	agent, err := d.agent("billing-bot")
	if err != nil {
		return err
	}
	defer agent.Close(context.WithoutCancel(d.ctx))
	paid := make(chan error, 1)
	go func() { paid <- d.payInvoice(agent) }()
	if err := d.awaitHold(paid); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "\nA payment waits for your approval. Sign in to the console:\n  %s/console/#token=%s\n", d.service.Connection.HTTP, d.service.Connection.Token)
	fmt.Fprintf(d.out, "Or use the commands, such as  whoasked approvals --data %s\nCtrl-C stops the demo and deletes its data.\n", dir)
	if err := <-paid; d.ctx.Err() != nil {
		return nil
	} else if err != nil {
		fmt.Fprintln(d.out, "\nThe payment did not run:", err)
	} else {
		fmt.Fprintln(d.out, "\nThe payment was approved, confirmed and run.")
	}
	select {
	case <-d.ctx.Done():
		return nil
	case err := <-d.service.Failed():
		return err
	}
}

// awaitHold makes sure that the payment is there to be seen before the link is.
func (d *demo) awaitHold(paid <-chan error) error {
	for {
		waiting, _, err := remote.List[struct{}](d.ctx, d.service.Connection, "/v1/approvals", url.Values{}, 1)
		if err != nil || len(waiting) > 0 {
			return err
		}
		select {
		case err := <-paid:
			return cmp.Or(err, errors.New("the payment was not held"))
		case <-time.After(20 * time.Millisecond):
		}
	}
}
