package mcpproxy

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/whoasked/whoasked/internal/adapters/convert"
	"github.com/whoasked/whoasked/schema"
)

const maxPaused = 1000

// gate forwards the very bytes of the name and arguments that it had checked and confirmed.
func (p *proxy) gate(ctx context.Context, request *jsonrpc.Request, e *exchange) {
	action := schema.Event{Type: schema.Action, Session: e.session, ID: convert.NewID("a"), Tool: e.params.Text("name"), Args: []byte("{}")}
	if e.params.Has("arguments") {
		action.Args = []byte(e.params["arguments"])
	}
	earlier, resumed := p.resume(action, e.params.Text("requestState"))
	if resumed {
		action = earlier
	}
	err := p.permit(ctx, e, action, resumed)
	if err == nil {
		e.action = action
		p.forward(ctx, request, e)
		return
	}
	p.add(schema.Event{Type: schema.Decision, Session: e.session, Action: action.ID, Outcome: schema.Skipped})
	if ctx.Err() == nil {
		fmt.Fprintf(p.Log, "whoasked stopped a call of %q: %v\n", action.Tool, err)
	}
	// A result, unlike a protocol error, is shown to the model.
	result := map[string]any{
		"resultType": "complete", "isError": true,
		"content": []map[string]string{{"type": "text", "text": "whoasked stopped this call: " + err.Error()}},
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if ctx.Err() == nil && p.finish(request.ID) {
		_ = p.client.Write(context.WithoutCancel(ctx), &jsonrpc.Response{ID: request.ID, Result: encode(result)})
	}
}

// permit does not confirm a resumed call again, which would need a second approval. Its check still meets any revocation since.
func (p *proxy) permit(ctx context.Context, e *exchange, action schema.Event, resumed bool) error {
	p.tell(action.Session)
	verdict, err := p.guard.Check(ctx, p.recorder, p.stamp(action))
	switch {
	case err != nil:
		return err
	case verdict.Error != "":
		return errors.New(verdict.Message)
	case verdict.Verdict != schema.Allow && verdict.Verdict != schema.Hold:
		return denial(verdict)
	case resumed:
		return nil
	case verdict.Verdict == schema.Allow:
		return p.guard.Confirm(ctx, action, verdict, 0)
	}
	return p.await(ctx, e, action, verdict)
}

func pauseKey(action schema.Event, state string) string {
	return convert.Digest(action.Session, action.Tool, convert.Canonical([]byte(action.Args)), state)
}

// pause remembers a call that the server met with a question, since the client will repeat it with the answer.
func (p *proxy) pause(action schema.Event, state string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.paused) >= maxPaused {
		clear(p.paused)
	}
	p.paused[pauseKey(action, state)] = action
}

func (p *proxy) resume(action schema.Event, state string) (earlier schema.Event, ok bool) {
	key := pauseKey(action, state)
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier, ok = p.paused[key]
	delete(p.paused, key)
	return earlier, ok && convert.Canonical([]byte(earlier.Args)) == convert.Canonical([]byte(action.Args))
}
