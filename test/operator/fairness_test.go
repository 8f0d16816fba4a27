package operator_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// claimsBeforeStatus counts the claims that were written before the first status of a namespace's link, or
// all of them if there is no such status yet.
func claimsBeforeStatus(requests []local.Request, namespace string) (claims int, found bool) {
	end := slices.IndexFunc(requests, func(r local.Request) bool { return r.Resource == "shortlinks/status" && r.Namespace == namespace })
	if end >= 0 {
		requests = requests[:end]
	}
	return harness.Writes(requests)["codeclaims"], end >= 0
}

var _ = Describe("A burst of links in one namespace", func() {
	const mostClaimsAhead = 500
	manyCodes := func(name string) []harness.LinkOption { return []harness.LinkOption{withAllCodes(name + "-%d")} }
	// Each of these 97 codes needs a claim for its first segment too.
	nestedAndRetired := func(name string) []harness.LinkOption {
		return []harness.LinkOption{withAllCodes(name + "-%d/a/b/c/d/e/f"), harness.WithRetiredCodes(numberedCodes(name+"-old-%d/a/b/c/d/e/f", 64)...)}
	}

	DescribeTable("does not hold up another namespace's link", func(ctx context.Context, codes func(string) []harness.LinkOption, atStart bool) {
		busy, quiet := cluster.Namespace(ctx), cluster.Namespace(ctx)
		controller := cluster.StartControllers(ctx, 1)[0]
		domain := cluster.CreateDomain(ctx, cluster.Domain())
		if atStart {
			Expect(controller.Stop()).To(Succeed())
		}
		burst := numberedLinks(domain, busy, "link", 80)
		for _, link := range burst {
			for _, option := range codes(link.Name) {
				option(&link.Spec)
			}
		}
		cluster.CreateLinks(ctx, burst...)
		if !atStart {
			Eventually(controller.Metric).WithArguments(ctx, `controller_runtime_active_workers{controller="shortlink"}`).
				Should(BeEquivalentTo(16), "a namespace that is alone gets every worker")
		}

		requests := cluster.Audit()
		cluster.CreateLinks(ctx, harness.Link(domain, quiet, "one", "https://example.com/"))
		if atStart {
			cluster.StartControllers(ctx, 1)
		}
		var ahead int
		Eventually(func() (decided bool) {
			ahead, decided = claimsBeforeStatus(requests(), quiet)
			return decided || ahead > mostClaimsAhead
		}).WithTimeout(time.Minute).WithPolling(250 * time.Millisecond).Should(BeTrue())
		AddReportEntry("wait", fmt.Sprintf("behind %d claims", ahead), ReportEntryVisibilityFailureOrVerbose)
		Expect(ahead).To(BeNumerically("<=", mostClaimsAhead))
		Expect(len(harness.Unready(cluster.Links(ctx, busy)))).To(BeNumerically(">", 16), "the burst was still under way")
	},
		Entry("with 33 codes each", manyCodes, false),
		Entry("with nested and retired codes", nestedAndRetired, false),
		Entry("that a starting controller finds", manyCodes, true),
	)

	It("is finished, with each claim written once, although its links give up their workers", harness.Race, func(ctx context.Context) {
		busy, quiet := cluster.Namespace(ctx), cluster.Namespace(ctx)
		cluster.StartControllers(ctx, 1)
		domain := cluster.CreateDomain(ctx, cluster.Domain())
		burst := numberedLinks(domain, busy, "link", 18)
		for _, link := range burst {
			link.Spec.Aliases = numberedCodes(link.Name+"-%d", 15)
		}
		requests := cluster.Audit()
		cluster.CreateLinks(ctx, append(burst, numberedLinks(domain, quiet, "link", 30)...)...)
		cluster.WaitAllReady(ctx, quiet, time.Minute)
		Expect(cluster.WaitAllReady(ctx, busy, time.Minute)).To(HaveEach(HaveField("Status.Aliases", HaveLen(15))))
		Eventually(func() map[string]int { return harness.Writes(requests()) }).Should(HaveKeyWithValue("codeclaims", 18*16+30))
	})
})
