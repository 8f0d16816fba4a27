package operator_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("The load on the API server", func() {
	It("is a claim and a status for each new link, and one counter write for each block", func(ctx context.Context) {
		cluster.StartControllers(ctx, 1)
		domain, namespace := cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)

		By("creating one link first, which also creates the key and reserves the first 128 numbers")
		requests := cluster.Audit()
		cluster.CreateReady(ctx, harness.Link(domain, namespace, "first", "https://example.com/"))
		Eventually(func() map[string]int { return harness.Writes(requests()) }).Should(HaveKey("shortlinks/status"))

		By("creating enough links to need one more block")
		const count = 140
		requests = cluster.Audit()
		writes := func() map[string]int { return harness.Writes(requests()) }
		cluster.CreateLinks(ctx, numberedLinks(domain, namespace, "link", count)...)
		cluster.WaitAllReady(ctx, namespace, time.Minute)

		expected := map[string]int{"codeclaims": count, "shortlinks/status": count, "configmaps": 1}
		Eventually(writes).WithTimeout(5 * time.Second).Should(Equal(expected))
		Consistently(writes).Should(Equal(expected))
	})

	It("is only the Lease while a controller is idle, and after it restarts", func(ctx context.Context) {
		controller := cluster.StartControllers(ctx, 1, "--lease-duration", "3s")[0]
		domain, namespace := cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)

		By("waiting until links of every kind have their status")
		settling := cluster.Audit()
		cluster.CreateReady(ctx, harness.Link(domain, namespace, "generated", "https://example.com/"))
		cluster.CreateReady(ctx, harness.Link(domain, namespace, "declared", "https://example.com/",
			harness.WithCode("docs"), harness.WithAliases("d", "team/docs"), harness.WithRetiredCodes("old")))
		rival := harness.Link(domain, cluster.Namespace(ctx), "rival", "https://example.org/", harness.WithCode("docs"))
		withoutDomain := harness.Link(cluster.Domain(), namespace, "without-domain", "https://example.com/")
		cluster.CreateLinks(ctx, rival, withoutDomain)
		cluster.WaitRefused(ctx, rival, "CodeTaken")
		cluster.WaitRefused(ctx, withoutDomain, "DomainNotFound")
		Eventually(func() map[string]int { return harness.Writes(settling()) }).
			Should(And(HaveKeyWithValue("shortlinks/status", 4), HaveKeyWithValue("events", 1)))

		requests := cluster.Audit()
		writes := func() map[string]int { return harness.Writes(requests()) }
		renewals := func() (count int) {
			for _, request := range requests() {
				if request.IsWrite() && request.Resource == "leases" {
					count++
				}
			}
			return count
		}

		By("watching it idle through three renewals")
		Eventually(renewals).Should(BeNumerically(">=", 3))
		Expect(writes()).To(BeEmpty())

		By("restarting it")
		Expect(controller.Stop()).To(Succeed())
		cluster.StartControllers(ctx, 1, "--lease-duration", "3s")
		Eventually(renewals).Should(BeNumerically(">=", renewals()+2))
		Expect(writes()).To(BeEmpty())

		By("showing, with one more link, that it was at work all along")
		cluster.CreateReady(ctx, harness.Link(domain, namespace, "last", "https://example.com/", harness.WithCode("last")))
		expected := map[string]int{"codeclaims": 1, "shortlinks/status": 1}
		Eventually(writes).WithTimeout(5 * time.Second).Should(Equal(expected))
		Consistently(writes).Should(Equal(expected))
	})

	It("is nothing for a redirect, or for a miss", func(ctx context.Context) {
		cluster.StartControllers(ctx, 1)
		redirector := cluster.StartRedirector(ctx)
		domain := cluster.CreateDomain(ctx, cluster.Domain())
		link := cluster.CreateReady(ctx, harness.Link(domain, cluster.Namespace(ctx), "docs", "https://example.com/"))
		Eventually(redirector.Visiting(link.Status.URL)).Should(harness.RedirectTo("https://example.com/"))

		requests := cluster.Audit()
		Consistently(func(g Gomega) {
			g.Expect(redirector.Visit(link.Status.URL)).To(harness.RedirectTo("https://example.com/"))
			g.Expect(redirector.Visit(domain.Spec.URL + "/unknown")).To(harness.Refuse(404))
		}).Should(Succeed())
		Expect(requests()).NotTo(ContainElement(HaveField("Account", "shortlink-redirector")))
	})
})
