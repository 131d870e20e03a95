package console_test

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/whoasked/whoasked/internal/servicetest"
	"github.com/whoasked/whoasked/internal/servicetest/browsertest"
)

// startChromium runs a headless browser until the test ends.
// Its tabs fail their test if a script throws or breaks the content security policy.
func startChromium(t *testing.T) browser {
	running := browsertest.Start(t)
	return func(t *testing.T) driver {
		ctx, closeTab := chromedp.NewContext(running)
		ctx, cancel := context.WithTimeout(ctx, 2*servicetest.Patience)
		browsertest.Watch(ctx, t, func(m chromedp.ConsoleMessage) bool { return m.Source == "security" })
		t.Cleanup(func() { closeTab(); cancel() })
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
