package plugin_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("block", func() {
	const phish = "https://forms.example.com/r?id=7"
	gone := harness.Refuse(http.StatusGone)
	blocks := func(ctx context.Context) []v1.LinkBlock {
		var list v1.LinkBlockList
		Expect(cluster.Client.List(ctx, &list)).To(Succeed())
		return list.Items
	}
	link := func(ctx context.Context, namespace, code, target string, options ...harness.LinkOption) *v1.ShortLink {
		GinkgoHelper()
		return cluster.CreateReady(ctx, harness.Link(domain, namespace, code, target, append(options, harness.WithCode(code))...))
	}
	AfterEach(func(ctx context.Context) { Expect(cluster.Client.DeleteAllOf(ctx, &v1.LinkBlock{})).To(Succeed()) })

	It("stops a link and its copies once an administrator confirms, until it is unblocked", func(ctx context.Context) {
		reported := link(ctx, namespace, "payroll", phish, harness.WithAliases("pay"))
		copied := link(ctx, cluster.Namespace(ctx), "copy", "http://FORMS.example.com/x/../r?a=1&id=7")
		innocent := link(ctx, namespace, "survey", "https://forms.example.com/r?id=8")
		args := []string{"block", short("pay"), "--reason", "Reported as phishing"}
		owner := member(ctx)

		Expect(owner.run(ctx, append(args, "-y")...)).To(failWith("ask an administrator"))
		Expect(admin.run(ctx, args...)).To(And(failWith("not confirmed"), failWith(copied.Namespace+"/copy"), failWith("410: 2."), Not(failWith("survey"))))
		Expect(admin.run(ctx, append(args, "--dry-run=server", "-o", "yaml")...)).To(succeedWith(ContainSubstring("kind: LinkBlock")))
		Expect(admin.run(ctx, append(args, "--dry-run", "-o", "yaml")...)).To(And(succeedWith(ContainSubstring("kind: LinkBlock")),
			HaveField("Err", And(ContainSubstring("created (client dry run)"), ContainSubstring("with all these parameters")))))
		Expect(blocks(ctx)).To(BeEmpty())

		cmd := admin.command(ctx, program, args...)
		cmd.Stdin = strings.NewReader("yes\n")
		Expect(finish(cmd)).To(succeedWith(HaveSuffix(" created\n")))
		Expect(admin.run(ctx, append(args, "-y")...)).To(succeedWith(HaveSuffix(" unchanged\n")))
		Expect(admin.run(ctx, append(args, "-y", "--reason", "Another")...)).To(HaveField("Err", ContainSubstring("keeps its reason")))
		Expect(blocks(ctx)).To(HaveLen(1))
		for _, code := range []string{"payroll", "pay", "copy"} {
			Eventually(redirector.Visiting(short(code))).Should(gone, code)
		}
		Expect(redirector.Visit(short("survey"))).To(harness.RedirectTo(innocent.Spec.Target))

		By("telling the owner why, who can neither edit the block away nor make the link again")
		Expect(harness.ReadyMessage(cluster.WaitRefused(ctx, reported, "Blocked"))).To(ContainSubstring("Reported as phishing"))
		cluster.Edit(ctx, reported, harness.WithTarget("https://example.com/elsewhere"))
		Expect(cluster.WaitRefused(ctx, reported, "Blocked").Status.Codes()).To(ConsistOf("payroll", "pay"))
		Expect(redirector.Visit(short("payroll"))).To(gone)
		for _, u := range []user{admin, owner} {
			Expect(u.run(ctx, "expand", short("pay")).Out).To(And(MatchRegexp(`State: +Blocked`), ContainSubstring(blocks(ctx)[0].Name)))
			Expect(u.run(ctx, "create", phish+"#again", "--domain", domain.Name)).To(failWith("Reported as phishing"))
		}
		Expect(cluster.Links(ctx, namespace)).To(HaveLen(2))
		Expect(finish(withInput(admin.command(ctx, program, "import", "-", "--apply", "-n", namespace, "--domain", domain.Name), "code,target\nnew,"+phish))).
			To(failWith("Reported as phishing"))
		Expect(admin.run(ctx, "export", "--blocks")).To(succeedWith(ContainSubstring("reason: Reported as phishing")))

		Expect(owner.run(ctx, "unblock", blocks(ctx)[0].Name)).To(failWith("ask an administrator"))
		Expect(admin.run(ctx, "unblock", "payroll")).To(failWith("no block named"))
		Expect(admin.run(ctx, "unblock", "linkblock.shortlink.dev/"+blocks(ctx)[0].Name)).To(succeedWith(HaveSuffix(" deleted\n")))
		cluster.WaitReady(ctx, reported)
		cluster.WaitReady(ctx, copied)
		Eventually(redirector.Visiting(short("pay"))).Should(harness.RedirectTo("https://example.com/elsewhere"))
	})

	It("stops the page that a reported subpath leads to, and shows which target stops a link", func(ctx context.Context) {
		link(ctx, namespace, "kit", "https://evil.example/", func(s *v1.ShortLinkSpec) { s.SubpathTarget = "https://evil.example/{path}" })
		link(ctx, namespace, "copy", "https://example.com/innocent", func(s *v1.ShortLinkSpec) { s.FallbackTarget = "https://evil.example/login#copy" })
		Expect(admin.run(ctx, "block", short("kit/login"), "--reason", "r", "-y")).
			To(HaveField("Err", And(ContainSubstring("login#copy"), ContainSubstring("stops only this template"), Not(ContainSubstring("innocent")))))
		Eventually(redirector.Visiting(short("copy"))).Should(gone)
	})

	It("stops hosts and targets alone", func(ctx context.Context) {
		link(ctx, namespace, "host", "https://www.evil.example/")
		link(ctx, namespace, "below", "https://sites.example.com/fake/a,b")
		Expect(admin.run(ctx, "block", "--host", "*.EVIL.example", "--target", "https://sites.example.com/fake/*", "--reason", "r", "--name", "two", "-y")).
			To(succeedWith(Equal("linkblock.shortlink.dev/two created\n")))
		Expect(blocks(ctx)).To(ConsistOf(HaveField("Spec.Codes", BeEmpty())))
		Eventually(redirector.Visiting(short("host"))).Should(gone)
		Expect(redirector.Visit(short("below"))).To(gone)
		Expect(admin.run(ctx, "block", "--host", "other.example", "--reason", "r", "--name", "two", "-y")).To(failWith("another --name"))
	})

	DescribeTable("says what is wrong", func(ctx context.Context, args, message string) {
		Expect(admin.run(ctx, append([]string{"block", "-y", "--domain", domain.Name}, strings.Fields(args)...)...)).To(failWith(message))
		Expect(blocks(ctx)).To(BeEmpty())
	},
		Entry(nil, "--reason r", "needs something to stop"),
		Entry(nil, "payroll", "--reason is required"),
		Entry(nil, "https://evil.example/login --reason r", "--target or --host"),
		Entry(nil, "evil.example/login --reason r", "--target or --host"),
		Entry(nil, "--host https://evil.example --reason r", "is not a host"),
		Entry(nil, "--host evil.example:443 --reason r", "is not a host"),
		Entry(nil, "--target evil.example/login --reason r", "needs a scheme"),
		Entry(nil, "--target https://evil.example/fake* --reason r", "no wildcard"),
		Entry(nil, "--target https://*.evil.example/ --reason r", "use --host"),
	)
})
