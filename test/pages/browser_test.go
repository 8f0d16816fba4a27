package pages

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const (
	script       = "<script>alert(1)</script>"
	phoneBrowser = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
)

// addHistory stores 45 days of made-up clicks, and returns the number of clicks in the last 30 days.
func addHistory(ctx context.Context, dsn string, code *stats.Code) (month int64) {
	GinkgoHelper()
	percents := map[stats.Dimension]map[string]int64{
		stats.ByKind:     {string(stats.Person): 100, string(stats.Bot): 9},
		stats.ByReferrer: {stats.Direct: 46, "app.slack.com": 29, "mail.google.com": 16, "github.com": 7},
		stats.ByBrowser:  {"Chrome": 55, "Safari": 24, "Firefox": 12, "Edge": 8},
		stats.ByPlatform: {"macOS": 38, "Windows": 27, "iOS": 20, "Android": 11},
		stats.ByCountry:  {"US": 41, "DE": 23, "GB": 15, "JP": 9},
	}
	now := time.Now()
	batch := stats.Batch{Writer: "history", Sequence: 1}
	for age := range 45 {
		clicks := int64([]int{310, 365, 402, 377, 140, 118, 335}[age%7] * (90 - age + age*age%11) / 90)
		if age < 30 {
			month += clicks
		}
		for dimension, values := range percents {
			for value, percent := range values {
				batch.Rows = append(batch.Rows, stats.Row{
					Code: code, Time: now.Add(-time.Duration(age) * 24 * time.Hour), Dimension: dimension, Value: value, Clicks: clicks * percent / 100,
				})
			}
		}
	}
	store, err := stats.Open(dsn)
	Expect(err).NotTo(HaveOccurred())
	defer store.Close()
	Expect(store.Add(ctx, batch, now)).To(Succeed())
	return month
}

var _ = DescribeTableSubtree("A visitor with a browser", Ordered, ContinueOnFailure, func(newDatabase func(context.Context) string) {
	var b browser
	var redirector *harness.Redirector
	var site, destination string
	var month int64

	BeforeAll(func(ctx context.Context) {
		b = startChromium()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<h1>Arrived</h1>") }))
		DeferCleanup(server.Close)
		destination = server.URL + "/arrival"

		domain, namespace := cluster.Domain(), cluster.Namespace(ctx)
		domain.Spec = v1.LinkDomainSpec{URL: "https://go.example.com", ExtraHosts: []string{"127.0.0.1"}, InfoPages: v1.InfoPagesStatistics}
		cluster.CreateDomain(ctx, domain)
		add := func(code, target string, options ...harness.LinkOption) {
			cluster.CreateLinks(ctx, harness.Link(domain, namespace, code, target, append(options, harness.WithCode(code))...))
		}
		add("handbook", "https://wiki.example.com/people/handbook", listedAs("Staff handbook: leave, expenses, equipment and who to ask."))
		add("arrive", destination, listedAs("The way in"))
		add("markup", "https://example.com/?q="+script, listedAs(script))
		add("launch", "https://example.com/unannounced", listedAs("Spring launch"), func(s *v1.ShortLinkSpec) { s.Disabled = true })
		add("private", "https://example.com/handbook-draft")
		add("counted", "https://example.com/")
		for i := range 51 {
			add(fmt.Sprintf("room-%02d", i), fmt.Sprintf("https://meet.example.com/%02d", i), listedAs("Meeting room"))
		}
		cluster.WaitAllReady(ctx, namespace, time.Minute)

		dsn := newDatabase(ctx)
		month = addHistory(ctx, dsn, &stats.Code{Domain: domain.Name, Namespace: namespace, Key: "handbook"})
		redirector = cluster.StartRedirector(ctx, "--stats-database", dsn, "--stats-flush-interval", "50ms")
		site = "http://" + redirector.Address
	})

	It("follows a short link, also from its info page", func() {
		b.open(site + "/arrive")
		Expect(read(b, chromedp.Location())).To(Equal(destination))
		b.open(site + "/arrive+")
		b.load(chromedp.Click("a.button"))
		Expect(b.texts("h1")).To(ConsistOf("Arrived"))
	})

	It("searches the directory, turns its pages and opens an info page", func() {
		b.open(site)
		Expect(b.texts(".code")).To(And(HaveLen(50), ContainElements("/arrive", "/launch"), Not(ContainElement("/private"))))
		b.load(chromedp.SendKeys("input[name=q]", "MEETING room"), chromedp.Click("form button"))
		Expect(b.texts(".code")).To(And(HaveLen(50), HaveEach(HavePrefix("/room-"))))
		b.load(chromedp.Click("a[rel=next]"))
		Expect(b.texts(".code")).To(ConsistOf("/room-50"))
		b.load(chromedp.Click("a.more"))
		Expect(b.texts("h1, .address")).To(Equal([]string{"go.example.com/room-50", "https://meet.example.com/50"}))
		Expect(read(b, chromedp.Evaluate[int]("document.images[0].naturalWidth"))).To(BeNumerically(">", 0), "the QR code loads")
	})

	It("sees markup in a description, a target, a search or a path as text", func() {
		for path, selector := range map[string]string{
			"/info/markup": ".description", "/markup+": ".address", "/?q=markup": ".links p", `/?q=">` + script: ".empty", "/" + script: "code",
		} {
			b.open(site + path)
			Expect(b.texts(selector)).To(ContainElement(ContainSubstring(script)), path)
			Expect(b.texts("script")).To(BeEmpty(), path)
		}
	})

	It("reads a link's statistics, period by period", func() {
		Eventually(func() []string {
			b.open(site + "/info/handbook")
			return b.texts("[aria-current]")
		}).Should(ConsistOf(fmt.Sprintf("30 days %d,%03d", month/1000, month%1000)))
		Expect(b.texts(".breakdowns h3")).To(Equal([]string{"Referrers", "Browsers", "Platforms", "Countries"}))
		b.load(chromedp.Click("a[href*='period=day']"))
		Expect(b.texts("[aria-current], .breakdowns tr")).To(ContainElements("24 hours 310", "app.slack.com 89 29%", "Other or unknown 9 3%"))
	})

	It("is counted for a click, and not for a page or a QR code", func() {
		for _, path := range []string{"/counted.qr", "/counted+", "/info/counted", "/?q=counted", "/counted"} {
			Expect(redirector.Visit(site+path, harness.WithHeader("User-Agent", phoneBrowser))).To(HaveField("Status", BeElementOf(200, 302)))
		}
		// The real click was sent last. Once the page shows it, it would also show the other requests if they had been counted.
		Eventually(func() []string {
			b.open(site + "/counted+")
			return b.texts(".breakdowns tr")
		}).Should(ContainElement(HavePrefix("iOS")))
		Expect(b.texts(".totals a:last-child, .note")).To(ConsistOf("All time 1", ContainSubstring("in this period: 0.")))
	})

	DescribeTable("gets pages that are styled and fit the screen", func(width int64, scheme, background string) {
		b.resize(width, 700, scheme)
		for name, path := range map[string]string{
			"info": "/handbook+", "year": "/handbook+?period=all", "inactive": "/launch+", "directory": "/", "error": "/nothing",
		} {
			b.open(site + path)
			Expect(read(b, chromedp.Evaluate[string]("getComputedStyle(document.body).backgroundColor"))).To(Equal(background), path)
			Expect(read(b, chromedp.Evaluate[int64]("document.documentElement.scrollWidth"))).To(BeNumerically("<=", width), path)
			Expect(b.texts("h1")).To(HaveLen(1), path)
			Expect(b.texts("[style], img:not([alt]), svg:not([aria-hidden], [aria-hidden] *)")).To(BeEmpty(), path)
			b.saveScreenshot(name + "-" + scheme)
		}
	},
		Entry("on a desktop, in light mode", int64(1000), "light", "rgb(246, 247, 249)"),
		Entry("on a phone, in dark mode", int64(360), "dark", "rgb(15, 17, 22)"),
	)
}, harness.OnBothDatabases())
