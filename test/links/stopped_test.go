package links_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("With the controller stopped", func() {
	var controller *harness.Process
	BeforeEach(func(ctx context.Context) { controller = startController(ctx) })

	It("expiry, edits, retirement and a tightened policy take effect", func(ctx context.Context) {
		s := newSite(ctx, "")
		other := s.otherNamespace()
		edited, expiring := s.ready("edited", "code: edited"), s.ready("expiring", "code: expiring")
		leaked, switched := s.ready("leaked", "code: kept, aliases: [leaked]"), s.ready("switched", "code: switched")
		s.ready("outside", `code: outside, target: "https://example.org/"`)
		s.ready("mail", `code: mail, target: "mailto:a@example.com"`)
		other.ready("other", "code: other")
		Expect(controller.Stop()).To(Succeed())

		s.edit(edited, `target: "https://example.com/new"`)
		s.edit(expiring, "expirationTime: "+fromNow(2*time.Second))
		s.edit(leaked, "aliases: null, retiredCodes: [leaked]")
		s.edit(switched, "disabled: true")
		s.label("links: allowed")
		s.editDomain("allowedTargetHosts: [example.com], allowedSchemes: [https], namespaceSelector: {matchLabels: {links: allowed}}")
		s.expect(answers{
			"/edited": toPage("new"), "/expiring": expired, "/kept": toPage("leaked"), "/leaked": gone,
			"/switched": problem(410, "switched off"), "/outside": refusedByPolicy, "/mail": refusedByPolicy, "/other": refusedByPolicy,
		})

		By("checking that no controller has seen these edits")
		Expect(cluster.Links(ctx, s.namespace)).To(HaveEach(HaveField("Status.ObservedGeneration", int64(1))))
	})

	It("a forged status takes nothing, and the next controller corrects it", func(ctx context.Context) {
		s := newSite(ctx, "")
		other := s.otherNamespace()
		s.ready("owner", "code: docs")
		s.remove(s.ready("deleted", "code: old"))
		forger := other.ready("forger", "code: mine")
		Expect(controller.Stop()).To(Succeed())

		Expect(cluster.Client.Status().Patch(ctx, forger, s.patch("status", "code: docs, aliases: [old, unclaimed, mine]"))).To(Succeed())
		// Changes to one object arrive in order, so a redirector that serves this edit has also seen the forged status.
		other.edit(forger, `target: "https://example.com/forged"`)
		want := answers{"/mine": toPage("forged"), "/docs": toPage("owner"), "/old": gone, "/unclaimed": notFound}
		s.expect(want)

		startController(ctx)
		Expect(cluster.WaitReady(ctx, forger).Status).To(And(HaveField("Code", "mine"), HaveField("Aliases", BeEmpty())))
		s.expect(want)
	})

	It("a domain's forged status makes the next controller grant nothing", func(ctx context.Context) {
		s := newSite(ctx, "")
		Expect(controller.Stop()).To(Succeed())
		s.editDomain(`rootTarget: "https://$HOST/"`)
		var domain v1.LinkDomain
		Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(s.domain), &domain)).To(Succeed())
		domain.Status.ObservedGeneration, domain.Status.Conditions[0].ObservedGeneration = domain.Generation, domain.Generation
		Expect(cluster.Client.Status().Update(ctx, &domain)).To(Succeed())
		link := s.link("a", "code: a")
		cluster.CreateLinks(ctx, link)

		startController(ctx)
		cluster.WaitRefused(ctx, link, "DomainNotReady")
		s.waitDomain("InvalidSpec")
		Expect(cluster.Claims(ctx, s.domain)).To(BeEmpty())
	})
})
