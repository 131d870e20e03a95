package mcpproxy

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/whoasked/whoasked/internal/emit/guard"
	"github.com/whoasked/whoasked/schema"
)

// progressEvery is well within the minute after which clients give up on a silent call.
const progressEvery = 5 * time.Second

// await waits for a person to decide, and meanwhile tells the client how they can.
func (p *proxy) await(ctx context.Context, e *exchange, action schema.Event, verdict schema.Verdict) error {
	waits := "a call waits for a person: whoasked approve " + verdict.Approval
	fmt.Fprintln(p.Log, "whoasked: "+waits)
	var reporting sync.WaitGroup
	defer reporting.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if token := e.params.Object("_meta").First("progressToken"); token != nil {
		reporting.Go(func() {
			// Progress must only grow, so these steps stay below the first of the server's own.
			const step = 1e-9
			for progress := step; ctx.Err() == nil; progress += step {
				params := encode(map[string]any{"progressToken": token, "progress": progress, "message": "whoasked: " + waits})
				_ = p.client.Write(ctx, &jsonrpc.Request{Method: "notifications/progress", Params: params}) // a broken connection shows in the next read
				select {
				case <-ctx.Done():
				case <-time.After(progressEvery):
				}
			}
		})
	}
	if err := p.guard.Confirm(ctx, action, verdict, guard.UntilExpiry); err != nil {
		return fmt.Errorf("it was held for a person: %w. %s While a call waits, a person can let it run with 'whoasked approve ID'; 'whoasked approvals' lists the ids", err, verdict.Reason)
	}
	return nil
}

var revocationID = regexp.MustCompile(`revoked \(([\w-]+)\)`)

// denial says why a call was denied, and what a person can do about it.
func denial(verdict schema.Verdict) error {
	reason := verdict.Reason
	texts := []string{reason}
	for _, finding := range verdict.Findings {
		if finding.Rule == "revoked" {
			texts = append(texts, finding.Summary)
		}
	}
	if id := revocationID.FindStringSubmatch(strings.Join(texts, "\n")); id != nil {
		return fmt.Errorf("%s If this is a mistake, a person can run 'whoasked restore %s'", reason, id[1])
	}
	return fmt.Errorf("%s A person can see why with 'whoasked findings', and undo what 'whoasked revocations' lists with 'whoasked restore ID'", reason)
}
