package operator_test

import (
	"context"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("When a controller is killed in the middle of a burst", func() {
	It("has its links finished by the others within 30 seconds", harness.Race, func(ctx context.Context) {
		controllers := cluster.StartControllers(ctx, 3)
		redirector := cluster.StartRedirector(ctx)
		domain, namespace := cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
		burst := numberedLinks(domain, namespace, "link", 150)

		By("killing one as soon as all three are at work")
		requests := cluster.Audit()
		cluster.CreateLinks(ctx, burst[:90]...)
		Eventually(func() map[string]bool {
			working := map[string]bool{}
			for _, request := range requests() {
				if request.IsWrite() && request.Resource == "codeclaims" {
					working[request.Credential] = true
				}
			}
			return working
		}).WithPolling(10 * time.Millisecond).Should(HaveLen(3))
		controllers[1].Kill()
		deadline := time.Now().Add(30 * time.Second)
		cluster.CreateLinks(ctx, burst[90:]...)
		Expect(harness.Unready(cluster.Links(ctx, namespace))).NotTo(BeEmpty(), "the dead replica leaves work behind")

		By("waiting for the others")
		links := cluster.WaitAllReady(ctx, namespace, max(0, time.Until(deadline)))
		Expect(links).To(HaveLen(len(burst)))
		expectDistinctCodes(links)
		expectServed(redirector, links)
	})
})

var _ = Describe("When the API server is down", Label(outageLabel), func() {
	It("goes on redirecting, and follows changes again once it is back", harness.Race, func(ctx context.Context) {
		// The outage lasts longer than this Lease, so the controller has to acquire its shard again.
		cluster.StartControllers(ctx, 1, "--lease-duration", "2s")
		redirector := cluster.StartRedirector(ctx)
		domain, namespace := cluster.CreateDomain(ctx, cluster.Domain()), cluster.Namespace(ctx)
		link := cluster.CreateReady(ctx, harness.Link(domain, namespace, "docs", "https://example.com/before"))
		Eventually(redirector.Visiting(link.Status.URL)).Should(harness.RedirectTo("https://example.com/before"))

		By("stopping the API server")
		Expect(cluster.StopAPIServer()).To(Succeed())
		restart := sync.OnceValue(cluster.StartAPIServer)
		DeferCleanup(restart)
		Expect(cluster.Client.List(ctx, &v1.ShortLinkList{})).NotTo(Succeed())
		Consistently(func(g Gomega) {
			g.Expect(redirector.Visit(link.Status.URL)).To(harness.RedirectTo("https://example.com/before"))
			g.Expect(redirector.Ready(ctx)).To(BeTrue(), "the redirector stays in its Service")
		}).WithTimeout(3 * time.Second).Should(Succeed())

		By("starting it again")
		Expect(restart()).To(Succeed())
		Eventually(func() error { return cluster.Client.List(ctx, &v1.ShortLinkList{}) }).Should(Succeed())
		cluster.Edit(ctx, link, harness.WithTarget("https://example.com/after"))
		cluster.CreateLinks(ctx, harness.Link(domain, namespace, "new", "https://example.com/new"))

		// client-go waits up to a minute between attempts to watch.
		const backOff = 90 * time.Second
		links := cluster.WaitAllReady(ctx, namespace, backOff)
		Expect(links).To(HaveLen(2))
		Eventually(redirector.Visiting(link.Status.URL)).WithTimeout(backOff).Should(harness.RedirectTo("https://example.com/after"))
		for _, link := range links {
			Eventually(redirector.Visiting(link.Status.URL)).WithTimeout(backOff).Should(harness.RedirectTo(link.Spec.Target))
		}
	})
})
