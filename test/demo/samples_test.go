package demo_test

import (
	"database/sql"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	_ "modernc.org/sqlite"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// The specs share one demo folder. Each changes the samples of the running demo, restarts it, and checks what it prints.
var _ = Describe("make demo, after the samples were changed", Ordered, func() {
	var (
		dir, port string
		visitor   harness.Visitor
		demo      run
	)
	start := func() {
		GinkgoHelper()
		visitor, port = freePort()
		demo = startDemo(dir, port)
		demo.waitFor("Press Ctrl-C to stop")
		Expect(demo.Err).NotTo(gbytes.Say("demo:"))
		Expect(demo.output()).NotTo(ContainSubstring("may be out of date"))
	}
	restart := func() {
		GinkgoHelper()
		demo.pressCtrlC()
		Expect(demo.output()).NotTo(MatchRegexp(`delete (that folder|%s)`, dir))
		start()
	}
	kubectl := func(stdin string, args ...string) {
		GinkgoHelper()
		cmd := exec.Command(filepath.Join(dir, "kubectl"), args...)
		cmd.Dir, cmd.Stdin = harness.Checkout(), strings.NewReader(stdin)
		output, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "kubectl %s: %s", args, output)
	}
	patch := func(object, spec string) {
		GinkgoHelper()
		kubectl("", "patch", object, "--type=merge", "--patch", "spec: {"+spec+"}")
	}
	// create makes an object that is deleted again when the spec ends.
	create := func(manifest string) {
		GinkgoHelper()
		kubectl(manifest, "create", "-f", "-")
		DeferCleanup(func() { kubectl(manifest, "delete", "-f", "-") })
	}
	expectLines := func(patterns ...string) {
		GinkgoHelper()
		for _, pattern := range patterns {
			Expect(demo.output()).To(MatchRegexp("(?m)^ *" + strings.ReplaceAll(pattern, "URL", "http://localhost:"+port)))
		}
	}
	storedClickRows := func() (rows int, err error) {
		db, err := sql.Open("sqlite", filepath.Join(dir, "clicks.db"))
		if err != nil {
			return 0, err
		}
		defer db.Close()
		err = db.QueryRow("SELECT (SELECT count(*) FROM shortlink_journal) + (SELECT count(*) FROM shortlink_codes)").Scan(&rows)
		return rows, err
	}

	BeforeAll(func() {
		dir = GinkgoT().TempDir()
		DeferCleanup(func() { demo.stopIfRunning() })
		start()
	})
	BeforeEach(func() {
		By("restoring the samples")
		kubectl("", "delete", "--ignore-not-found", "-k", "config/samples")
		kubectl("", "create", "-k", "config/samples")
		kubectl("", "wait", "--for=condition=Ready", "shortlink/handbook", "shortlink/invitation", "shortlink/operator-pattern")
	})

	It("has counted no request of its own", func() {
		// A redirector stores its last clicks when it stops, so after a restart none is still waiting in memory.
		restart()
		Eventually(storedClickRows).Should(BeZero())

		By("counting a visitor's request, which shows that this spec looks in the right place")
		Expect(visitor.Visit("http://localhost/handbook")).To(harness.RedirectTo("https://example.com/handbook"))
		Eventually(storedClickRows).Should(BeNumerically(">", 0))
	})

	It("starts with links that are scheduled, disabled and expired", func() {
		patch("shortlink/handbook", `startTime: "2130-01-01T00:00:00Z"`)
		patch("shortlink/invitation", "disabled: true")
		patch("shortlink/operator-pattern", `expirationTime: "2020-01-01T00:00:00Z"`)
		restart()
		expectLines(`URL/handbook +is not active \(Scheduled\): starts at 2130`, `URL/join +is not active \(Disabled\)`, `URL/\w+ +is not active \(Expired\)`)
		Expect(demo.output()).NotTo(ContainSubstring("curl -i"), "no link redirects, so none is offered")
	})

	It("starts with links that were refused, given another code, and moved to a missing domain", func() {
		patch("shortlink/handbook", `target: "ftp://example.com/"`)
		patch("shortlink/invitation", `code: "größe/2"`)
		patch("shortlink/operator-pattern", "domain: elsewhere")
		restart()
		expectLines(`\S*handbook +is not ready \(TargetNotAllowed\)`, `URL/gr%C3%B6%C3%9Fe/2 +-> `, `operator-pattern +is not ready \(DomainNotFound\)`)
		Expect(visitor.Visit(strings.Trim(printed(printedCurl, demo), "'"))).To(harness.RedirectTo("https://example.com/invitation?year=2027"))
	})

	It("creates deleted samples again, and says if another link has taken a code", func() {
		kubectl("", "delete", "shortlinks", "--all")
		create(`{apiVersion: shortlink.dev/v1, kind: ShortLink, metadata: {name: mine}, spec: {target: "https://example.org/", code: join}}`)
		kubectl("", "wait", "--for=condition=Ready", "shortlink/mine")
		kubectl("", "delete", "linkdomain/default")
		restart()
		expectLines(`URL/handbook +-> https://example.com/handbook$`, `invitation +is not ready \(CodeTaken\)`)
		Expect(visitor.Visit("http://localhost/handbook")).To(harness.RedirectTo("https://example.com/handbook"))
	})

	It("starts with an edited domain, of which it resets only the URL", func() {
		patch("linkdomain/default", `url: "https://go.example.com/s", rootTarget: "https://example.com/", infoPages: Disabled, allowedTargetHosts: [example.com]`)
		restart()
		expectLines(`The front page lists no links, because the domain's rootTarget`, `URL/handbook +-> `, `\S+ +is not ready \(TargetNotAllowed\)`)
		Expect(demo.output()).NotTo(ContainSubstring("/info/"))
		Expect(visitor.Visit("http://localhost/handbook")).To(harness.RedirectTo("https://example.com/handbook"))
	})

	It("starts when another domain has taken its host, and a quota forbids creating a deleted sample", func() {
		kubectl("", "delete", "linkdomain/default", "shortlink/invitation")
		create(`{apiVersion: shortlink.dev/v1, kind: LinkDomain, metadata: {name: another}, spec: {url: "http://localhost"}}`)
		create(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: links}, spec: {hard: {count/shortlinks.shortlink.dev: 0}}}`)
		// The demo has no quota controller to fill in the status, which is what the API server enforces.
		kubectl("", "patch", "resourcequota/links", "--subresource=status", "--type=merge",
			"--patch", "status: {hard: {count/shortlinks.shortlink.dev: 0}, used: {count/shortlinks.shortlink.dev: 0}}")
		restart()
		expectLines(`The sample link invitation could not be created: .*quota`, `The domain default is not ready \(HostTaken\)`,
			`\S*handbook +is not ready \(DomainNotReady\)`)
	})
})
