// Package browsertest runs a real Chromium for tests.
package browsertest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// Start runs a headless browser until the test ends, and returns the context of its first tab.
func Start(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WSURLReadTimeout(servicetest.Patience), chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() { cancel(); stop() })
	servicetest.Must(t, chromedp.Do(browser))
	return browser
}

// Watch fails the test if a script in the tab throws, or if the tab logs a message that isFault picks.
func Watch(tab context.Context, t testing.TB, isFault func(chromedp.ConsoleMessage) bool) {
	tab, cancel := context.WithCancel(tab)
	messages := chromedp.Console(tab)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || isFault(message) {
				t.Errorf("the browser reports: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() { cancel(); watching.Wait() })
}
