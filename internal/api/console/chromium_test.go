package console_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whoasked/whoasked/internal/servicetest"
)

// startChromium runs a headless browser until the test ends. Its tabs fail their test if a script throws or breaks the content security policy.
func startChromium(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(servicetest.Patience), chromedp.IgnoreCertErrors,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	running, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() { cancel(); stop() })
	servicetest.Must(t, chromedp.Do(running))
	return func(t *testing.T) driver {
		ctx, closeTab := chromedp.NewContext(running)
		ctx, cancel := context.WithTimeout(ctx, 2*servicetest.Patience)
		messages := chromedp.Console(ctx)
		var watching sync.WaitGroup
		watching.Go(func() {
			for message, err := range messages {
				if err != nil {
					return
				}
				if message.Type == chromedp.ConsoleException || message.Source == "security" {
					t.Errorf("the browser reports: %s", message.Text)
				}
			}
		})
		t.Cleanup(func() { closeTab(); cancel(); watching.Wait() })
		return chromium{ctx}
	}
}

type chromium struct{ ctx context.Context }

func (c chromium) navigate(address string) error {
	return chromedp.Do(c.ctx, chromedp.Navigate(address))
}

func (c chromium) evaluate(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

func (c chromium) clickAt(x, y float64, nth int) error {
	return chromedp.Do(c.ctx, chromedp.MouseClickXY(x, y, chromedp.ClickCount(nth)))
}

func (c chromium) moveTo(x, y float64) error {
	return chromedp.Do(c.ctx, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
}

func (c chromium) press(keys string) error {
	return chromedp.Do(c.ctx, chromedp.KeyEvent(strings.ReplaceAll(keys, enter, kb.Enter)))
}

func (c chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c chromium) picture() ([]byte, error) { return chromedp.Run(c.ctx, chromedp.FullScreenshot(100)) }
