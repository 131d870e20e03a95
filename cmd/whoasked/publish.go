package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/whoasked/whoasked/internal/adapters/transcript"
	"github.com/whoasked/whoasked/internal/emit"
	"github.com/whoasked/whoasked/internal/record"
	"github.com/whoasked/whoasked/internal/remote"
	"github.com/whoasked/whoasked/internal/report"
	"github.com/whoasked/whoasked/schema"
)

// stall is how long publish goes on trying when the service takes nothing.
const stall = time.Minute

func publishCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "publish FILE...", Short: "Send events or transcripts to the service", Args: needFiles}
	claimed := cmd.Flags().String("agent", "", `the agent to publish as, with an admin token (default "import")`)
	wait := cmd.Flags().Duration("wait", 2*time.Minute, "how long to wait afterwards for ClickHouse to have it all; 0 does not wait")
	return withService(cmd, func(in invocation) error {
		began := time.Now()
		agent, transport, err := dial(in, *claimed)
		if err != nil {
			return err
		}
		queue, reader, events := emit.NewQueue(transport), eventReader{cmd: cmd}, 0
		defer queue.Close()
		within := func(step func(context.Context) error) error {
			ctx, cancel := context.WithTimeout(in.ctx, stall)
			defer cancel()
			return step(ctx)
		}
		err = reader.each("publishing", in.args, func(item transcript.Item, data []byte) error {
			if item.Event.Agent != "" && item.Event.Agent != agent {
				reader.refused(item, "agent: differs from "+agent+", the agent that is publishing; an admin can choose it with --agent")
				return nil
			}
			if events++; events%100 == 0 || len(data) > 64<<10 {
				if err := within(queue.AwaitRoom); err != nil {
					return err
				}
			}
			return queue.Add(emit.Event{Session: item.Event.Session, Data: data})
		})
		if err == nil {
			err = within(queue.Flush)
		}
		if err != nil {
			return fmt.Errorf("%w\nrun the command again to go on: nothing is stored twice", err)
		}
		stored := *wait > 0 && awaitStore(in, *wait)
		if stored {
			reportRefusals(in, &reader, agent, began)
		}
		state := map[bool]string{true: "all are stored", false: "all are durable, and on their way to ClickHouse"}[stored]
		return cmp.Or(in.result(map[string]any{"agent": agent, "events": events, "stored": stored},
			"Published %s as %s in %s; %s.", report.Count(events, "event"), agent, time.Since(began).Round(100*time.Millisecond), state), reader.err())
	})
}

// dial uses NATS where it can be reached and the token works there, and otherwise the API's way into the same stream.
func dial(in invocation, claimed string) (agent string, transport emit.Transport, err error) {
	who, err := in.WhoAmI(in.ctx)
	if err != nil {
		return "", nil, err
	}
	agent, path := who.Name, "/v1/events"
	switch {
	case who.Role == "admin":
		if agent = cmp.Or(claimed, importAgent); !schema.ValidAgent(agent) {
			return "", nil, errBadAgent
		}
		path = "/v1/import?agent=" + agent
	case who.Role != "agent":
		return "", nil, fmt.Errorf("publishing needs an agent's or an admin's token, and %s has the role %s", who.Name, who.Role)
	case claimed != "" && claimed != agent:
		return "", nil, fmt.Errorf("this token is agent %s; only an admin can publish as another", agent)
	}
	// The service's loopback is not ours if it runs elsewhere, and a certificate or a firewall may leave NATS out.
	if who.NATS != "" && onLoopback(who.NATS) == onLoopback(in.HTTP) {
		if bus, err := emit.DialNATS(who.NATS, agent, in.Token); err == nil {
			return agent, bus, nil
		}
	}
	return agent, emit.HTTP{Service: in.Service, Path: path}, nil
}

func onLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func awaitStore(in invocation, wait time.Duration) bool {
	spinner := startProgress(in.cmd.ErrOrStderr(), "storing", 0)
	defer spinner.Done()
	ctx, cancel := context.WithTimeout(in.ctx, wait)
	defer cancel()
	return in.Do(ctx, http.MethodPost, "/v1/sync", nil, nil) == nil
}

// reportRefusals tells of what only the service could refuse, if the token may read that.
func reportRefusals(in invocation, reader *eventReader, agent string, since time.Time) {
	query := url.Values{"agent": {agent}, "type": {string(record.Refused)}, "since": {since.Format(time.RFC3339Nano)}}
	refused, _, _ := remote.List[record.Record](in.ctx, in.Service, "/v1/events", query, 1000)
	for _, r := range refused {
		reader.complain(fmt.Sprintf("session %s, event %s: refused: %s", r.Session, r.ID, r.Refusal.Message))
	}
}
