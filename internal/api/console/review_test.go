package console_test

import (
	"fmt"
	"testing"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/reviewtest"
)

func TestConsoleShowsAReview(t *testing.T) {
	const reason = `<img src=x onerror="document.title='hit'"> It is the invoice.`
	ready := make(chan struct{})
	model := reviewtest.Start(t, reviewtest.After(ready, reviewtest.Says("release", reason)))
	s := servicetest.Start(t, fmt.Sprintf("review: {url: %q, model: small, timeout: 5m}", model.URL))
	populate(s.Admin).play(t, startChromium(t), s.Admin.HTTP, scenario{"advice", func(w world, t *testing.T, b *tab) {
		id, _ := w.hold(t, "advised")
		b.signIn(w.approver.Token)
		b.open("approvals?id=" + id)
		_, before := b.aim("Approve")
		close(ready)
		b.see("The model small, which can be fooled, says release", "It may not release this call", reason)
		if _, after := b.aim("Approve"); after != before {
			t.Errorf("the button moved from %v to %v", before, after)
		}
		b.look("review")
		b.open("session?agent=billing-bot&session=advised")
		b.see(reason)
	}})
}
