package catalog_test

import (
	"context"
	"encoding/csv"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("Importing", Ordered, ContinueOnFailure, func() {
	var (
		redirector *harness.Redirector
		domain     *v1.LinkDomain
		namespace  string
	)
	BeforeAll(func(ctx context.Context) {
		cluster.StartControllers(ctx, 1)
		redirector = cluster.StartRedirector(ctx)
	})
	BeforeEach(func(ctx context.Context) {
		namespace = cluster.Namespace(ctx)
		domain = cluster.Domain()
		domain.Spec.AllowedSchemes = []string{"https"}
		cluster.CreateDomain(ctx, domain)
	})
	apply := func(flags ...string) []string {
		return append([]string{"import", "-", "--apply", "-n", namespace, "--domain", domain.Name}, flags...)
	}
	expectAnswer := func(path, status, location string) {
		GinkgoHelper()
		number, err := strconv.Atoi(status)
		Expect(err).NotTo(HaveOccurred())
		Eventually(redirector.Visiting(domain.Spec.URL+path)).Should(And(HaveField("Status", number), HaveField("Location", location)), path)
	}

	It("serves every row of a spreadsheet, with the visitor's query merged into the target's", func(ctx context.Context) {
		const file = "code,target\n" +
			"roadmap,https://example.com/plans#2030\n" +
			"team/on-call,https://example.com/rota?team=infra\n" +
			`bugs,"https://example.com/issues?q=is%3Aopen+label%3Aa,b"` + "\n"
		Expect(strings.Count(succeed(ctx, file, apply()...), " created\n")).To(Equal(3))
		expectAnswer("/roadmap", "302", "https://example.com/plans#2030")
		expectAnswer("/roadmap?from=mail", "302", "https://example.com/plans?from=mail#2030")
		expectAnswer("/team/on-call", "302", "https://example.com/rota?team=infra")
		expectAnswer("/team/on-call?week=2", "302", "https://example.com/rota?team=infra&week=2")
		expectAnswer("/bugs", "302", "https://example.com/issues?q=is%3Aopen+label%3Aa,b")
		expectAnswer("/bugs/", "302", "https://example.com/issues?q=is%3Aopen+label%3Aa,b")
	})

	It("serves every rule of a _redirects file, with its own status", func(ctx context.Context) {
		const file = "# Moved pages\n" +
			"/join      /about/membership   301\n" +
			"/forum\thttps://forum.example.org/latest\t302\n" +
			"\n" +
			"/events/summit   /calendar/#summit   307\n" +
			"/news      /blog/\n"
		Expect(strings.Count(succeed(ctx, file, apply("--base-url", "https://example.com")...), " created\n")).To(Equal(4))
		expectAnswer("/join", "301", "https://example.com/about/membership")
		expectAnswer("/forum", "302", "https://forum.example.org/latest")
		expectAnswer("/events/summit", "307", "https://example.com/calendar/#summit")
		expectAnswer("/news", "301", "https://example.com/blog/")
	})

	// The next two specs import real catalogs. They are skipped unless SHORTLINK_PUBLIC_DATA is set.
	It("answers for go.k8s.io as its own test expects", func(ctx context.Context) {
		file := string(harness.SharedData("go.k8s.io.csv"))
		Expect(strings.Count(succeed(ctx, file, apply()...), " created\n")).To(Equal(22))

		rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
		Expect(err).NotTo(HaveOccurred())
		for _, row := range rows[1:] {
			expectAnswer("/"+row[0], "302", row[1])
		}
		expected := strings.Split(strings.TrimSpace(string(harness.SharedData("go.k8s.io-expected.tsv"))), "\n")[1:]
		Expect(expected).To(HaveLen(16))
		for _, line := range expected {
			cells := strings.Split(line, "\t")
			expectAnswer(cells[0], cells[1], cells[2])
		}
	})

	It("answers for every rule of k8s.dev", func(ctx context.Context) {
		const site = "https://www.kubernetes.dev"
		file := string(harness.SharedData("k8s.dev_redirects"))
		succeed(ctx, file, apply("--base-url", site)...)
		var rules int
		for line := range strings.Lines(file) {
			if words := strings.Fields(line); strings.HasPrefix(line, "/") {
				if words[1][0] == '/' {
					words[1] = site + words[1]
				}
				expectAnswer(words[0], words[2], words[1])
				rules++
			}
		}
		Expect(rules).To(Equal(33))
	})

	It("keeps a wildcard working below a more exact rule", func(ctx context.Context) {
		succeed(ctx, "/docs/old /new\n/docs /home\n/docs/* /manual/:splat\n", apply("--base-url", "https://example.com")...)
		expectAnswer("/docs", "301", "https://example.com/home")
		expectAnswer("/docs/a/b", "301", "https://example.com/manual/a/b")
		expectAnswer("/docs/old", "301", "https://example.com/new")
		expectAnswer("/docs/old/c", "301", "https://example.com/manual/old/c")
	})

	It("changes nothing the second time, and an edited row only with --overwrite", func(ctx context.Context) {
		const file = "code,url,tags\n007,https://example.com/bond,spy\n,https://example.com/generated,\n"
		succeed(ctx, file, apply()...)
		before := cluster.Links(ctx, namespace)
		Expect(before).To(HaveLen(2))
		Expect(strings.Count(succeed(ctx, file, apply()...), " unchanged\n")).To(Equal(2))

		edited := strings.Replace(file, "/bond", "/james", 1)
		Expect(fail(ctx, edited, apply()...)).To(MatchRegexp(`line 2: error: link .* differs .* --overwrite`))
		Expect(succeed(ctx, edited, apply("--overwrite", "--dry-run=server")...)).To(ContainSubstring("configured (server dry run)"))
		Expect(cluster.Links(ctx, namespace)).To(Equal(before))

		Expect(succeed(ctx, edited, apply("--overwrite")...)).To(ContainSubstring(" configured\n"))
		expectAnswer("/007", "302", "https://example.com/james")
	})

	It("names the fields that --overwrite resets, keeps them with --merge, and enables a link only if the file says so", func(ctx context.Context) {
		const rules = `"[{""when"":{""countries"":[""DE""]},""target"":""https://example.com/de""}]"`
		succeed(ctx, "code,target,disabled,expires,rules,description,tags\nsale,https://example.com/1,true,2099-01-01T00:00:00Z,"+rules+",Sale,spring\n", apply()...)
		spec := func() v1.ShortLinkSpec { return cluster.Links(ctx, namespace)[0].Spec }
		want := spec()
		notes := func(file, flag string) string {
			GinkgoHelper()
			_, stderr, err := run(ctx, file, apply(flag)...)
			Expect(err).NotTo(HaveOccurred(), stderr)
			return stderr
		}
		Expect(fail(ctx, "code,target\nsale,https://example.com/2\n", apply()...)).To(ContainSubstring("in description, expirationTime, rules, target: give --merge"))

		Expect(notes("code,target\nsale,https://example.com/2\n", "--merge")).NotTo(ContainSubstring("note"))
		want.Target = "https://example.com/2"
		Expect(spec()).To(Equal(want))
		Expect(notes("code,target,description,disabled\nsale,https://example.com/2,,\n", "--merge")).To(And(HaveSuffix("ready: 1.\n"), ContainSubstring("no value for: description\n"), ContainSubstring("stays disabled")))
		want.Description = ""
		Expect(spec()).To(Equal(want))

		Expect(notes("code,target\nsale,https://example.com/2\n", "--overwrite")).To(And(ContainSubstring("no value for: expirationTime, rules\n"), ContainSubstring("stays disabled")))
		want.ExpirationTime, want.Rules = nil, nil
		Expect(spec()).To(Equal(want))
		notes("code,target,active\nsale,https://example.com/2,yes\n", "--merge")
		expectAnswer("/sale", "302", "https://example.com/2")
	})

	It("merges a row into the link that serves its code, whatever that is called", func(ctx context.Context) {
		link := cluster.CreateReady(ctx, harness.Link(domain, namespace, "by-hand", "", harness.WithTarget("https://example.com/1"), harness.WithAliases("second")))
		Expect(fail(ctx, "code,target\nsecond,https://example.com/2\n"+link.Status.Code+",https://example.com/3\n", apply("--merge")...)).To(ContainSubstring("as line 2 is"))
		Expect(succeed(ctx, "code,target\nsecond,https://example.com/2\n", apply("--merge")...)).To(ContainSubstring("by-hand configured"))
		link.Spec.Target = "https://example.com/2"
		Expect(cluster.Links(ctx, namespace)).To(ConsistOf(HaveField("Spec", link.Spec)))
	})

	It("sees no conflict with a link that has its tags in the annotation", func(ctx context.Context) {
		link := harness.Link(domain, namespace, "old", "https://example.com/", harness.WithCode("old"))
		long := strings.Repeat("x", 65)
		link.Annotations = map[string]string{"shortlink.dev/tags": "a,b,a," + long}
		cluster.CreateReady(ctx, link)
		Expect(succeed(ctx, "name,code,target,tags\nold,old,https://example.com/,a|b|a|"+long+"\n", apply()...)).To(ContainSubstring("unchanged"))
		_, stderr, err := run(ctx, "name,code,target,tags\nold,old,https://example.com/,c|"+long+"\n", apply("--merge")...)
		Expect(stderr, err).To(ContainSubstring("stay in the annotation"))
		Expect(cluster.Links(ctx, namespace)).To(ConsistOf(And(HaveField("Spec.Tags", ConsistOf("c")), HaveField("Annotations", HaveKeyWithValue("shortlink.dev/tags", long)))))
	})

	It("writes nothing if a row conflicts with the domain, the schema or another link", func(ctx context.Context) {
		cluster.CreateReady(ctx, harness.Link(domain, namespace, "mine", "https://example.com/mine", harness.WithCode("held")))
		const file = "code\ttarget\trules\n" +
			"good\thttps://example.com/good\n" +
			"plain\thttp://example.com/\n" +
			"held\thttps://example.com/\n" +
			"ruled\thttps://example.com/\t" + `[{"when":{"platforms":["Amiga"]},"target":"https://example.com/a"}]` + "\n"
		Expect(fail(ctx, file, apply()...)).To(MatchRegexp(`(?s)line 3: .*allowedSchemes.*line 4: .*held by link.*line 5: .*Amiga.*nothing was written`))
		Expect(cluster.Links(ctx, namespace)).To(HaveLen(1))

		succeed(ctx, file, apply("--skip-invalid")...)
		Expect(cluster.Links(ctx, namespace)).To(ConsistOf(HaveField("Spec.Code", "held"), HaveField("Spec.Code", "good")))
	})

	It("names the row whose code another namespace has", func(ctx context.Context) {
		cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "first", "https://example.com/first", harness.WithCode("docs")))
		Expect(fail(ctx, "code,target\nfree,https://example.com/\ndocs,https://example.com/\n", apply()...)).
			To(MatchRegexp(`(?s)line 3: .*CodeTaken.*1 of 2 are not ready`))

		By("warning of that link in an export")
		_, stderr, err := run(ctx, "", "export", "-n", namespace)
		Expect(err).NotTo(HaveOccurred())
		Expect(stderr).To(MatchRegexp(`Warning: .*/docs-.*CodeTaken`))
	})
})
