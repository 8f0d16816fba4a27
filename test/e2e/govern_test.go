//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

func expectBlockAndTransfer(ctx context.Context) {
	GinkgoHelper()
	const target = "https://example.com/reported"
	plugin := func(args ...string) { pipe(ctx, "", required("E2E_PLUGIN"), args...) }
	from, to := createNamespace(ctx), createNamespace(ctx)
	link := cluster.CreateReady(ctx, harness.Link(defaultDomain, from, "moving", target, harness.WithAliases("moving/nested")))
	urls := map[string]string{link.Status.URL: target, baseURL + "/moving/nested": target}
	expectRedirects(urls)

	plugin("block", link.Status.URL, "--reason", "Reported", "--name", "reported", "--yes")
	blocked := time.Now()
	// The Ingress sends requests to the replicas in turn, so several in a row reach them all.
	Eventually(ingress.Visiting(link.Status.URL)).WithPolling(time.Millisecond).MustPassRepeatedly(10).Should(harness.Refuse(http.StatusGone))
	AddReportEntry("until every replica had the block", time.Since(blocked).Round(time.Millisecond).String())
	cluster.WaitRefused(ctx, link, "Blocked")
	plugin("unblock", "reported")
	cluster.WaitReady(ctx, link)
	Eventually(ingress.Visiting(link.Status.URL)).WithPolling(time.Millisecond).MustPassRepeatedly(10).Should(harness.RedirectTo(target))

	traffic := startTraffic(ctx, urls)
	defer traffic.halt()
	plugin("transfer", "moving", "--namespace", from, "--to", to, "--settle", "3s", "--yes")
	Consistently(ingress.Visiting(link.Status.URL)).Should(harness.RedirectTo(target))
	requests, err := traffic.stop()
	Expect(err).NotTo(HaveOccurred())
	AddReportEntry("requests during the transfer", requests)
	Expect(cluster.Links(ctx, from)).To(BeEmpty())
	Expect(cluster.Links(ctx, to)).To(ConsistOf(HaveField("Status.URL", link.Status.URL)))
}
