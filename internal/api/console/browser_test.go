package console_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/whoasked/whoasked/internal/servicetest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

func TestMain(m *testing.M) { servicetest.Main(m) }

// startChromium runs a headless browser until the test ends.
func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.WSURLReadTimeout(servicetest.Patience),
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

// tab fails its test if a script throws or breaks the content security policy.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func openTab(t *testing.T, browser context.Context, base string) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 2*servicetest.Patience)
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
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
	watching.Go(func() {
		for dialog, err := range dialogs {
			if err != nil {
				return
			}
			if !strings.HasPrefix(dialog.Message, "Deny every call") {
				t.Errorf("a dialog says %q", dialog.Message)
			}
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
		}
	})
	t.Cleanup(func() { closeTab(); cancel(); watching.Wait() })
	b := &tab{t, ctx, base}
	b.do(chromedp.EmulateViewport(1160, 720))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	servicetest.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func eval[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	servicetest.Must(b.t, err)
	return value
}

// load opens a path of the service, as a click on a link in an alert does.
func (b *tab) load(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(b.base+path))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.load("/console/#token=" + token)
	b.see("Sign out")
}

func (b *tab) text() string { return eval[string](b, `document.body.innerText`) }

// see waits until the page has settled and shows all the texts.
func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		deadline := time.Now().Add(servicetest.Patience)
		for !eval[bool](b, fmt.Sprintf(`!document.querySelector("[aria-busy]") && document.body.innerText.includes(%q)`, text)) {
			if time.Sleep(20 * time.Millisecond); time.Now().After(deadline) {
				b.t.Fatalf("%q never showed on:\n%.3000s", text, b.text())
			}
		}
	}
}

func (b *tab) lacks(text string) {
	b.t.Helper()
	if strings.Contains(b.text(), text) {
		b.t.Errorf("the page shows %q", text)
	}
}

func (b *tab) click(label string) {
	b.t.Helper()
	b.do(chromedp.Click(fmt.Sprintf(`(//button | //a | //summary)[normalize-space()=%q]`, label)))
}

func (b *tab) enter(field, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS("[name="+field+"]"), text))
}

// look checks that the page fits a desktop and a phone.
func (b *tab) look(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1160} {
		b.do(chromedp.EmulateViewport(width, 560))
		if over := eval[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
			b.t.Errorf("%s is %d pixels too wide for %d", name, over, width)
		}
		if *screenshots != "" {
			eval[bool](b, `document.querySelector("#notice").replaceChildren(), true`)
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			servicetest.Must(b.t, err)
			servicetest.Must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}
