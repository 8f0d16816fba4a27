package links_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = withController("A domain's policy", func() {
	DescribeTable("stops serving a link when it is tightened, and serves it under the same code when it is relaxed",
		func(ctx context.Context, field, value, reason string) {
			s := newSite(ctx, `notFoundTarget: "https://example.com/missing"`)
			link := s.ready("a", "")
			s.editDomain(field + ": " + value)
			Expect(cluster.WaitRefused(ctx, link, reason).Status).To(And(HaveField("Code", link.Status.Code), HaveField("Conditions", beActive("NotServed"))))
			Expect(harness.ReadyMessage(s.refused("b", "code: b", reason))).To(ContainSubstring(field))
			Expect(cluster.Claims(ctx, s.domain)).To(HaveLen(1), "a refused link claims nothing")
			s.expect(answers{"/" + link.Status.Code: refusedByPolicy})

			s.editDomain(field + ": null")
			cluster.WaitReady(ctx, link)
			s.expect(answers{"/" + link.Status.Code: toPage("a"), "/b": toPage("b")})
		},
		Entry(nil, "allowedTargetHosts", "[example.org]", "TargetNotAllowed"),
		Entry(nil, "allowedSchemes", "[mailto]", "TargetNotAllowed"),
		Entry(nil, "namespaceSelector", "{matchLabels: {links: allowed}}", "NamespaceNotAllowed"),
	)

	It("follows a namespace's labels", func(ctx context.Context) {
		s := newSite(ctx, "namespaceSelector: {matchExpressions: [{key: links, operator: Exists}]}")
		link := s.refused("a", "code: a", "NamespaceNotAllowed")
		s.label("links: allowed")
		s.expect(answers{"/a": toPage("a")})
		s.label("links: null")
		cluster.WaitRefused(ctx, link, "NamespaceNotAllowed")
		s.expect(answers{"/a": refusedByPolicy})
		s.editDomain("namespaceSelector: {matchExpressions: null}")
		s.expect(answers{"/a": toPage("a")})
	})

	It("validates the host that a browser would visit, in every target field", func(ctx context.Context) {
		const allowed, refused = "Granted", "TargetNotAllowed"
		want := map[string]string{
			`target: "https://EXAMPLE.com.:8443/"`:     allowed,
			`target: "https://ex%61mple.com/"`:         allowed,
			`target: "https://a.b.example.net/"`:       allowed,
			`target: "https://xn--bcher-kva.example/"`: allowed,
			`target: "mailto:a@example.org"`:           allowed,

			`target: "https://www.example.com/"`:         refused,
			`target: "https://example.net/"`:             refused,
			`target: "https://notexample.net/"`:          refused,
			`target: "https://example.com.example.org/"`: refused,
			`target: "https://example.org#.example.net"`: refused,
			`target: "slack://example.com/"`:             refused,

			`subpathTarget: "https://example.org/{path}"`:                        refused,
			`fallbackTarget: "https://example.org/"`:                             refused,
			`rules: [{when: {countries: [DE]}, target: "https://example.org/"}]`: refused,
			`variants: [{percent: 0, target: "https://example.org/"}]`:           refused,
		}
		s, fieldsOf := newSite(ctx, `allowedTargetHosts: [example.com, "*.example.net", bücher.example]`), map[string]string{}
		for fields := range want {
			name := fmt.Sprint("l", len(fieldsOf))
			fieldsOf[name] = fields
			cluster.CreateLinks(ctx, s.link(name, fields))
		}
		Eventually(func() map[string]string {
			reasons := map[string]string{}
			for _, link := range cluster.Links(ctx, s.namespace) {
				if ready := meta.FindStatusCondition(link.Status.Conditions, "Ready"); ready != nil {
					reasons[fieldsOf[link.Name]] = ready.Reason
				}
			}
			return reasons
		}).Should(Equal(want))
	})
})

var _ = withController("maxCodesPerNamespace", func() {
	It("counts the codes of deleted links, separately for each namespace, and grants again after a release or with a higher limit", func(ctx context.Context) {
		s := newSite(ctx, "maxCodesPerNamespace: 2")
		s.ready("kept", "code: kept")
		s.remove(s.ready("deleted", "code: deleted"))
		third := s.refused("third", "", "CodeLimitReached")
		s.otherNamespace().ready("other", "code: other")
		s.release("deleted")
		cluster.WaitReady(ctx, third)

		fourth := s.refused("fourth", "code: fourth", "CodeLimitReached")
		s.editDomain("maxCodesPerNamespace: 3")
		cluster.WaitReady(ctx, fourth)
	})

	It("takes no code away when it is lowered", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "code: a, aliases: [b]")
		s.editDomain("maxCodesPerNamespace: 1")
		s.waitDomain("Accepted")
		cluster.WaitRefused(ctx, s.edit(link, "aliases: [b, c]"), "CodeLimitReached")
		s.expect(answers{"/a": toPage("a"), "/b": toPage("a"), "/c": notFound})
	})

	It("holds when many links arrive at once", harness.Race, func(ctx context.Context) {
		s := newSite(ctx, "maxCodesPerNamespace: 5")
		var burst []*v1.ShortLink
		for i := range 20 {
			burst = append(burst, s.link(fmt.Sprint("l", i), ""))
		}
		cluster.CreateLinks(ctx, burst...)
		Eventually(func(g Gomega) {
			links := cluster.Links(ctx, s.namespace)
			g.Expect(links).To(HaveEach(HaveField("Status.ObservedGeneration", int64(1))))
			g.Expect(harness.Unready(links)).To(HaveLen(15))
		}).WithPolling(50 * time.Millisecond).Should(Succeed())
		Expect(cluster.Claims(ctx, s.domain)).To(HaveLen(5))
	})
})
