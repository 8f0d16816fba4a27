package pages

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// browser is a tab of a headless Chromium that can reach only 127.0.0.1.
type browser struct{ tab context.Context }

func startChromium() browser {
	GinkgoHelper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		const advice = "this spec needs chromium on PATH"
		Expect(os.Getenv("CI")).NotTo(Equal("true"), advice)
		Skip(advice)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	DeferCleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	DeferCleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	DeferCleanup(cancel)
	b := browser{ctx}
	b.resize(1000, 800, "light")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(b.tab, steps...)).To(Succeed())
}

// load runs steps that navigate to another page, and waits for that page.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.RunResponse(b.tab, steps...)).Error().NotTo(HaveOccurred())
}

func (b browser) open(url string) {
	GinkgoHelper()
	b.do(chromedp.Navigate(url))
}

func (b browser) resize(width, height int64, colorScheme string) {
	GinkgoHelper()
	b.do(chromedp.EmulateViewport(width, height))
	Expect(chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: colorScheme}},
	})).Error().NotTo(HaveOccurred())
}

func read[T any](b browser, action chromedp.Action[T]) T {
	GinkgoHelper()
	value, err := chromedp.Run(b.tab, action)
	Expect(err).NotTo(HaveOccurred())
	return value
}

// texts returns the text of every element that matches a CSS selector, with runs of white space collapsed.
func (b browser) texts(selector string) []string {
	GinkgoHelper()
	return read(b, chromedp.Evaluate[[]string](
		"[...document.querySelectorAll(`"+selector+"`)].map(e => e.innerText.trim().replace(/\\s+/g, ' '))"))
}

// saveScreenshot saves a picture of the page in the folder SHORTLINK_SCREENSHOTS, if that variable is set.
func (b browser) saveScreenshot(name string) {
	GinkgoHelper()
	if dir := os.Getenv("SHORTLINK_SCREENSHOTS"); dir != "" {
		Expect(os.WriteFile(filepath.Join(dir, name+".png"), read(b, chromedp.FullScreenshot(100)), 0o644)).To(Succeed())
	}
}
