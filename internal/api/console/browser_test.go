package console_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/whoasked/whoasked/internal/servicetest"
)

var (
	screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")
	patience    = flag.Duration("patience", servicetest.Patience, "how long to wait for a page")
)

func TestMain(m *testing.M) { servicetest.Main(m) }

const enter = "\n"

// browser opens a tab that closes with the test.
type browser func(*testing.T) driver

// driver is what the tests need of one browser's tab.
type driver interface {
	navigate(address string) error
	// evaluate takes a script whose value is a promise of a string.
	evaluate(expression string) (string, error)
	// clickAt makes the nth click of a series, such as the second of a double click.
	clickAt(x, y float64, nth int) error
	moveTo(x, y float64) error
	press(keys string) error
	resize(width, height int) error
	picture() ([]byte, error)
}

type tab struct {
	driver
	t       *testing.T
	browser browser
	base    string
}

func openTab(t *testing.T, in browser, base string) *tab {
	b := &tab{in(t), t, in, base}
	servicetest.Must(t, b.resize(1160, 720))
	return b
}

func eval[T any](b *tab, expression string) (value T) {
	b.t.Helper()
	text, err := b.evaluate(`(async () => JSON.stringify((await (` + expression + `)) ?? null))()`)
	servicetest.Must(b.t, err)
	servicetest.Must(b.t, json.Unmarshal([]byte(text), &value))
	return value
}

// follow opens an address afresh, as a click on a link in an alert does.
func (b *tab) follow(address string) {
	b.t.Helper()
	servicetest.Must(b.t, b.navigate("about:blank"))
	servicetest.Must(b.t, b.navigate(address))
}

// open goes to a page, such as "findings?agent=bot".
func (b *tab) open(page string) {
	b.t.Helper()
	b.follow(b.base + "/console/#/" + page)
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.follow(b.base + "/console/#token=" + token)
	b.see("Sign out")
}

func (b *tab) text() string { return eval[string](b, `document.body.innerText`) }

func (b *tab) await(what, condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(*patience); !eval[bool](b, `!document.querySelector("[aria-busy]") && Boolean(`+condition+`)`); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("gave up waiting for %s on:\n%.3000s", what, b.text())
		}
	}
}

func literal(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// see waits until the page has settled and shows all the texts.
func (b *tab) see(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(text, `document.body.innerText.includes(`+literal(text)+`)`)
	}
}

func (b *tab) seeNoMore(text string) {
	b.t.Helper()
	b.await(text+" to go", `!document.body.innerText.includes(`+literal(text)+`)`)
}

func (b *tab) lacks(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		if strings.Contains(b.text(), text) {
			b.t.Errorf("the page shows %q", text)
		}
	}
}

// control is a script for the first visible control with this label, in the dialog if one is open.
func control(label string) string {
	return `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("button, a, summary")].find((e) => e.checkVisibility({visibilityProperty: true}) && e.textContent.trim() === ` + literal(label) + `)`
}

// aim waits until a control takes clicks, and returns its place.
func (b *tab) aim(label string) (x, y float64) {
	b.t.Helper()
	b.await(label, control(label))
	eval[any](b, control(label)+`.scrollIntoView({block: "nearest"})`)
	// The page looks at its deciding controls on a timer, so a later timer sees what it made of the scrolling.
	eval[any](b, control(label)+`.classList.contains("deciding") && new Promise((resolve) => setTimeout(resolve, 150))`)
	b.await(label+" to take clicks", control(label)+`?.ariaDisabled !== "true"`)
	at := eval[[2]float64](b, `(({x, y, width, height}) => [x + width / 2, y + height / 2])(`+control(label)+`.getClientRects()[0])`)
	return at[0], at[1]
}

func (b *tab) click(labels ...string) {
	b.t.Helper()
	for _, label := range labels {
		x, y := b.aim(label)
		servicetest.Must(b.t, b.clickAt(x, y, 1))
	}
}

// enter types into the first visible field of this name.
func (b *tab) enter(field, text string) {
	b.t.Helper()
	input := `[...(document.querySelector("dialog[open]") ?? document).querySelectorAll("[name=` + field + `]")].find((e) => e.checkVisibility())`
	b.await("the field "+field, input)
	eval[any](b, input+`.focus()`)
	servicetest.Must(b.t, b.press(text))
}

func (b *tab) rows() int { return eval[int](b, `document.querySelectorAll("tbody tr").length`) }

// look checks that the page fits a desktop and a phone.
func (b *tab) look(name string) {
	b.t.Helper()
	for _, width := range []int{360, 1160} {
		servicetest.Must(b.t, b.resize(width, 720))
		if over := eval[int](b, `document.documentElement.scrollWidth - innerWidth`); over > 0 {
			b.t.Errorf("%s is %d pixels too wide for %d", name, over, width)
		}
		if narrowest := eval[float64](b, `Math.min(999, ...[...document.querySelectorAll("td.wide")].map((cell) => cell.offsetWidth))`); narrowest < 240 {
			b.t.Errorf("the main column of %s has %.0f of %d pixels", name, narrowest, width)
		}
		if *screenshots != "" {
			eval[any](b, `document.querySelector("#notice").replaceChildren()`)
			b.await("the controls to stand still", `!document.querySelector("dialog [aria-disabled=true], body:not(:has(dialog)) [aria-disabled=true]")`)
			picture, err := b.picture()
			servicetest.Must(b.t, err)
			servicetest.Must(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
}
