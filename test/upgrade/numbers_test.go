package upgrade_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// linksPerStage is enough for both controllers to get some.
const linksPerStage = 24

// issuedNumbers remembers the numbers that the counters have given out, in any stage.
type issuedNumbers struct {
	stage int
	// owners has the name of the link that got each number.
	owners map[int64]string
}

// checkAndAdd has both controllers generate codes, and checks that each got a number of its own.
//
// A number that is issued twice usually leaves no trace, because its code is already claimed and the
// controller moves on to the next. So the links and their claims are deleted afterwards, which
// leaves the counters as the only record, and makes a repeated number show up in a later claim.
func (n *issuedNumbers) checkAndAdd(ctx context.Context, s *installation) {
	if n.stage++; n.owners == nil {
		n.owners = map[int64]string{}
	}
	domain := &v1.LinkDomain{}
	domain.Name = "scratch"
	prefix := fmt.Sprintf("stage-%d-", n.stage)
	var links []*v1.ShortLink
	for i := range linksPerStage {
		links = append(links, harness.Link(domain, scratchNamespace, fmt.Sprint(prefix, i), targetURL+"scratch"))
	}
	grantsBefore := []float64{s.replicas[0].grants(ctx), s.replicas[1].grants(ctx)}
	s.CreateLinks(ctx, links...)
	ready := s.WaitAllReady(ctx, scratchNamespace, timeout)

	for i, r := range s.replicas {
		Expect(r.grants(ctx)).To(BeNumerically(">", grantsBefore[i]), "the codes that %s granted", r.version.name)
		for _, link := range ready {
			Eventually(r.visitor.Visiting(link.Status.URL)).Should(harness.RedirectTo(link.Spec.Target), "served by %s", r.version.name)
		}
	}
	known := len(n.owners)
	for _, claim := range s.Claims(ctx, domain) {
		if owner := claim.Spec.Link.Name; strings.HasPrefix(owner, prefix) {
			Expect(claim.Spec.Number).NotTo(BeNil())
			Expect(n.owners[*claim.Spec.Number]).To(BeEmpty(), "number %d was issued again, to %s", *claim.Spec.Number, owner)
			n.owners[*claim.Spec.Number] = owner
		}
	}
	Expect(n.owners).To(HaveLen(known + linksPerStage))

	Expect(s.Client.DeleteAllOf(ctx, &v1.ShortLink{}, client.InNamespace(scratchNamespace))).To(Succeed())
	Expect(s.Client.DeleteAllOf(ctx, &v1.CodeClaim{}, client.MatchingFields{"spec.domain": domain.Name})).To(Succeed())
}

func (r *replica) grants(ctx context.Context) float64 {
	grants, err := r.controller.Metric(ctx, `shortlink_grants_total{origin="Generated"}`)
	Expect(err).NotTo(HaveOccurred())
	return grants
}
