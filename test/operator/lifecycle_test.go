package operator_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A short URL", func() {
	const handbook, elsewhere = "https://example.com/handbook", "https://example.org/elsewhere"
	var (
		redirector *harness.Redirector
		domain     *v1.LinkDomain
		namespace  string
	)
	BeforeEach(func(ctx context.Context) {
		cluster.StartControllers(ctx, 1)
		redirector = cluster.StartRedirector(ctx)
		domain, namespace = cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
	})

	It("keeps its generated code through an edit, a deletion and a new apply", harness.Race, func(ctx context.Context) {
		manifest := harness.Link(domain, namespace, "handbook", handbook)
		first := cluster.CreateReady(ctx, manifest).Status
		Expect(first.Code).To(MatchRegexp(`^[0-9a-zA-Z]{6}$`))
		Expect(first.URL).To(Equal(domain.Spec.URL + "/" + first.Code))
		Eventually(redirector.Visiting(first.URL)).Should(harness.RedirectTo(handbook))

		By("editing the target")
		cluster.Edit(ctx, manifest, harness.WithTarget(elsewhere))
		Expect(cluster.WaitReady(ctx, manifest).Status.Code).To(Equal(first.Code))
		Eventually(redirector.Visiting(first.URL)).Should(harness.RedirectTo(elsewhere))

		By("deleting the link")
		Expect(cluster.Client.Delete(ctx, manifest)).To(Succeed())
		Eventually(redirector.Visiting(first.URL)).Should(harness.Refuse(http.StatusGone))

		By("applying it again")
		Expect(cluster.CreateReady(ctx, manifest).Status.Code).To(Equal(first.Code))
		Eventually(redirector.Visiting(first.URL)).Should(harness.RedirectTo(handbook))
		Expect(cluster.Claims(ctx, domain)).To(HaveLen(1))
	})

	Describe("whose resource declares its code and is renamed", func() {
		var old, renamed *v1.ShortLink
		BeforeEach(func(ctx context.Context) {
			old = cluster.CreateReady(ctx, harness.Link(domain, namespace, "old-name", handbook, harness.WithCode("handbook")))
			Eventually(redirector.Visiting(old.Status.URL)).Should(harness.RedirectTo(handbook))
			// Another target shows which of the two resources answers.
			renamed = harness.Link(domain, namespace, "new-name", elsewhere, harness.WithCode("handbook"))
		})

		It("stays when the old resource is deleted first", func(ctx context.Context) {
			Expect(cluster.Client.Delete(ctx, old)).To(Succeed())
			Expect(cluster.CreateReady(ctx, renamed).Status.URL).To(Equal(old.Status.URL))
			Eventually(redirector.Visiting(old.Status.URL)).Should(harness.RedirectTo(elsewhere))
		})

		It("stays when the old resource is pruned afterwards, as GitOps tools do", func(ctx context.Context) {
			cluster.CreateLinks(ctx, renamed)
			cluster.WaitRefused(ctx, renamed, "CodeTaken")
			Expect(redirector.Visit(old.Status.URL)).To(harness.RedirectTo(handbook))

			Expect(cluster.Client.Delete(ctx, old)).To(Succeed())
			Expect(cluster.WaitReady(ctx, renamed).Status.URL).To(Equal(old.Status.URL))
			Eventually(redirector.Visiting(old.Status.URL)).Should(harness.RedirectTo(elsewhere))
		})
	})

	DescribeTable("never passes to another namespace", func(ctx context.Context, options ...harness.LinkOption) {
		manifest := harness.Link(domain, namespace, "owners-link", handbook, options...)
		owner := cluster.CreateReady(ctx, manifest).Status
		Eventually(redirector.Visiting(owner.URL)).Should(harness.RedirectTo(handbook))
		strangers := cluster.Namespace(ctx)
		ask := func(name string) *v1.ShortLink {
			GinkgoHelper()
			link := harness.Link(domain, strangers, name, elsewhere, harness.WithCode(owner.Code))
			cluster.CreateLinks(ctx, link)
			link = cluster.WaitRefused(ctx, link, "CodeTaken")
			Expect(link.Status.URL).To(BeEmpty())
			Expect(harness.ReadyMessage(link)).To(And(
				ContainSubstring(owner.Code), Not(ContainSubstring(namespace)), Not(ContainSubstring(manifest.Name))))
			return link
		}

		By("asking for the code while its link lives")
		early := ask("early")
		Consistently(redirector.Visiting(owner.URL)).Should(harness.RedirectTo(handbook))

		By("asking for it after its link is deleted, under the very same name")
		Expect(cluster.Client.Delete(ctx, manifest)).To(Succeed())
		Eventually(redirector.Visiting(owner.URL)).ShouldNot(harness.RedirectTo(handbook))
		ask(manifest.Name)
		Consistently(redirector.Visiting(owner.URL)).Should(harness.Refuse(http.StatusGone))
		cluster.WaitRefused(ctx, early, "CodeTaken")

		By("giving it back to its owner")
		Expect(cluster.CreateReady(ctx, manifest).Status.URL).To(Equal(owner.URL))
		Eventually(redirector.Visiting(owner.URL)).Should(harness.RedirectTo(handbook))
	},
		Entry("if it was declared", harness.WithCode("handbook")),
		Entry("if it was generated"),
	)
})
