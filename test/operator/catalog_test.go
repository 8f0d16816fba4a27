package operator_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A catalog applied with three controllers running", func() {
	It("gets distinct codes that redirect, with each replica doing its part in its own stride", harness.Race, func(ctx context.Context) {
		targets := []string{
			"https://example.com",
			"https://example.com#top",
			"https://example.com/100%",
			"https://example.com/a%2Fb//c/../d",
			"https://example.com/search?q=a+b&lang=de#results",
			"https://example.com/annual report.pdf",
			"https://example.com/wiki/Größe",
			"https://example.com/书/第一章?页=2",
			"http://EXAMPLE.com:8080/Mixed/Case",
			"mailto:help@example.com?subject=Hello",
			"https://example.com/twice",
			"https://example.com/twice",
		}
		for len(targets) < 150 {
			targets = append(targets, fmt.Sprintf("https://example.com/page/%d", len(targets)))
		}
		shortenAndVisit(ctx, targets, time.Minute)
	})
})

func shortenAndVisit(ctx context.Context, targets []string, within time.Duration) {
	const replicas, stride = 3, 16
	requests := cluster.Audit()
	// Cleanups run in reverse order. The namespace is created first so that its links are deleted last,
	// when no program is running that would have to process the deletions.
	namespace := cluster.Namespace(ctx)
	cluster.StartControllers(ctx, replicas)
	redirector := cluster.StartRedirector(ctx)
	domain := cluster.CreateDomain(ctx, cluster.Domain())

	By(fmt.Sprintf("applying %d links", len(targets)))
	catalog, wanted := make([]*v1.ShortLink, len(targets)), map[string]string{}
	for i, target := range targets {
		catalog[i] = harness.Link(domain, namespace, fmt.Sprintf("link-%d", i), target)
		wanted[catalog[i].Name] = location(target)
	}
	started := time.Now()
	cluster.CreateLinks(ctx, catalog...)
	applied := time.Since(started)
	links := cluster.WaitAllReady(ctx, namespace, within)
	AddReportEntry("time", fmt.Sprintf("%d links applied in %s, all Ready within %s",
		len(links), applied.Round(time.Second), time.Since(started).Round(time.Second)), ReportEntryVisibilityFailureOrVerbose)
	Expect(links).To(HaveLen(len(targets)))
	expectDistinctCodes(links)

	By("visiting each of them")
	for _, link := range links {
		Eventually(redirector.Visiting(link.Status.URL)).Should(harness.RedirectTo(wanted[link.Name]), link.Name)
	}

	By("tracing each claim to the replica that created it")
	claims := cluster.Claims(ctx, domain)
	Expect(claims).To(HaveLen(len(links)), "while the replicas stay the same, a link gets one code")
	log := requests()
	shardOfClaim := creators(log)
	issued := map[int]int{}
	for _, claim := range claims {
		shard, found := shardOfClaim[claim.Name]
		Expect(found).To(BeTrue(), "the audit log shows who created claim %s", claim.Name)
		Expect(claim.Spec.Number).NotTo(BeNil())
		Expect(*claim.Spec.Number%stride).To(BeEquivalentTo(shard), "number %d came from shard %d", *claim.Spec.Number, shard)
		issued[shard]++
	}
	AddReportEntry("links by shard", issued, ReportEntryVisibilityFailureOrVerbose)
	AddReportEntry("writes", harness.Writes(log), ReportEntryVisibilityFailureOrVerbose)

	// Hashing spreads the links over the shards at random, so allow five standard deviations.
	share := float64(len(links)) / replicas
	Expect(issued).To(HaveLen(replicas))
	Expect(issued).To(HaveEach(BeNumerically("~", share, 5*math.Sqrt(share*(replicas-1)/replicas))))
}

// creators maps the name of each claim to the shard whose Lease its creator had last written.
func creators(log []local.Request) map[string]int {
	GinkgoHelper()
	shardOfReplica, shardOfClaim := map[string]int{}, map[string]int{}
	for _, request := range log {
		if !request.IsWrite() || request.Status >= http.StatusMultipleChoices {
			continue
		}
		switch request.Resource {
		case "leases":
			var shard int
			Expect(fmt.Sscanf(request.Name, "shortlink-shard-%d", &shard)).To(Equal(1))
			shardOfReplica[request.Credential] = shard
		case "codeclaims":
			Expect(shardOfReplica).To(HaveKey(request.Credential), "only the holder of a Lease claims codes")
			shardOfClaim[request.Name] = shardOfReplica[request.Credential]
		}
	}
	return shardOfClaim
}

// location returns the expected Location header for a target with an ASCII host: the same bytes, with
// spaces and non-ASCII percent-encoded. It shares no code with the product, so that it is an independent
// check.
func location(target string) string {
	var encoded strings.Builder
	for _, b := range []byte(strings.TrimSpace(target)) {
		if b == ' ' || b >= 0x80 {
			fmt.Fprintf(&encoded, "%%%02X", b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return encoded.String()
}
