// Package console tests the web console in Chromium, against a real server and engine.
package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"shc/test/world"
)

func TestMain(m *testing.M) { world.Main(m) }

const patience = time.Minute

// browser is a Chromium of its own, with one tab. Anything that a page writes to its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// origin is the console's.
	origin string

	mu sync.Mutex
	// expected has parts of the messages that do not.
	expected []string
}

func open(t *testing.T, origin string) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 800), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true))
	allocated, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocated)
	b := &browser{t: t, ctx: ctx, origin: origin}
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			} else if message.Type != "debug" && !b.expects(message.String()) {
				t.Errorf("the browser's console says: %s (%s)", message, message.URL)
			}
		}
	})
	t.Cleanup(func() { quit(); release(); listening.Wait() })
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *browser) expect(parts ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, parts...)
}

func (b *browser) expects(message string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, part := range b.expected {
		if strings.Contains(message, part) {
			return true
		}
	}
	return false
}

func run[T any](b *browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := run(b, action)
	if err != nil {
		b.t.Fatalf("%v\n%s", err, b.describe())
	}
	return value
}

func (b *browser) describe() string {
	text, _ := run(b, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	return text
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b, chromedp.Steps(steps...))
}

// visit goes to a path of the console, which must answer 200.
func (b *browser) visit(path string) {
	b.t.Helper()
	if status := b.status(path); status != http.StatusOK {
		b.t.Fatalf("%s answered %d:\n%s", path, status, b.describe())
	}
}

func (b *browser) status(path string) int64 {
	b.t.Helper()
	return must(b, chromedp.NavigateResponse(b.origin+path)).Status
}

func evaluate[T any](b *browser, script string, args ...any) T {
	b.t.Helper()
	return must(b, chromedp.Evaluate[T](fmt.Sprintf(script, args...)))
}

// await outlasts navigations, during which a script cannot run.
func (b *browser) await(script string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(script, args...)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if held, _ := run(b, chromedp.Evaluate[bool]("Boolean("+condition+")")); held {
			return
		}
	}
	b.t.Fatalf("this never held: %s\n%s", condition, b.describe())
}

// sees waits until an element that the selector matches has each of the words.
func (b *browser) sees(selector string, words ...string) {
	b.t.Helper()
	for _, word := range words {
		b.await(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))`, selector, word)
	}
}

func (b *browser) lacks(selector string) {
	b.t.Helper()
	if evaluate[bool](b, `document.querySelector(%q) !== null`, selector) {
		b.t.Errorf("the page has %s:\n%s", selector, b.describe())
	}
}

// click uses the mouse, on the first element that the selector matches and that has the text.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.sees(selector, text)
	at := evaluate[[2]float64](b, `{
		const target = [...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q));
		target.scrollIntoView({block: "center"});
		const box = target.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2]
	}`, selector, text)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// leaving does something that loads another page, and waits for that.
func (b *browser) leaving(act func()) {
	b.t.Helper()
	evaluate[bool](b, `window.left = true`)
	act()
	b.await(`!window.left && document.readyState === "complete"`)
}

// press clicks the page's link or button that has the text, and waits for the page that it leads to.
func (b *browser) press(text string) {
	b.t.Helper()
	b.leaving(func() { b.click("main button, main a", text) })
}

// agree presses a button that asks first.
func (b *browser) agree(text string) {
	b.t.Helper()
	b.click("main button", text)
	b.leaving(func() { b.click("dialog .danger", text) })
}

// fill sets fields inside an element, by pairs of name and value.
func (b *browser) fill(within string, pairs ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		evaluate[bool](b, `{
			const field = document.querySelector(%q), value = %q;
			if ((field.value = value) !== field.value) throw new Error("the field does not take " + value);
			field.dispatchEvent(new Event("input", {bubbles: true}))
		}`, fmt.Sprintf("%s [name=%q]", within, pair[0]), pair[1])
	}
}

func (b *browser) signInWithToken(token string) *browser {
	b.t.Helper()
	b.visit("/sign-in")
	b.click("summary", "Use a token")
	b.fill("#by-token", "token", token)
	b.press("Sign in with the token")
	b.sees("h1", "Stacks")
	return b
}

// ends waits for the end of the deployment that is shown.
func (b *browser) ends(outcome string) {
	b.t.Helper()
	b.await(`document.querySelector('#deployment[data-finished="true"]')`)
	if got := evaluate[string](b, `document.querySelector("h1 .status").innerText`); got != outcome {
		b.t.Fatalf("the deployment is %q, want %q:\n%s", got, outcome, b.describe())
	}
}
