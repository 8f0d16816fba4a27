package links_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func robots(prefix string) OmegaMatcher {
	return And(HaveField("Status", 200), HaveField("Body", "User-agent: *\nDisallow: "+prefix+"/info/\nAllow: /\n"))
}

var _ = withController("A domain's own answers", func() {
	DescribeTable("", expectAnswers,
		Entry("are robots.txt and an empty icon", `notFoundTarget: "https://example.com/"`, links{}, answers{
			"/robots.txt": robots(""), "/favicon.ico": harness.Refuse(204), "/": HaveField("Status", 200),
		}),
		Entry("lead to its root and not-found targets", `rootTarget: "https://example.com/home", notFoundTarget: "https://example.com/search?q={path}"`,
			links{"code: a", "code: later, startTime: " + future, "code: b, retiredCodes: [old]"}, answers{
				"/": redirect(302, page("home"), "no-store"), "/a/../b": notFound, "/x/y&z": redirect(302, page("search?q=x%2Fy%26z"), "no-store"),
				"/a": toPage("l0"), "/later": problem(404, "not active yet"), "/old": gone,
			}),
		Entry("stay under its path", `url: "https://$HOST/go/", rootTarget: "https://example.com/home", notFoundTarget: "https://example.com/missing/{path}"`,
			links{"code: a"}, answers{
				"/go/a": toPage("l0"), "/go": toPage("home"), "/go/": toPage("home"), "/go/b": toPage("missing/b"),
				"/a": notFound, "/goa": notFound, "/": notFound, "/robots.txt": robots("/go"),
			}),
	)
})

var _ = withController("A domain", func() {
	It("is picked by any of its hosts, in any case and on any port", func(ctx context.Context) {
		s := newSite(ctx, "extraHosts: [WWW.$HOST, bücher.$HOST]")
		s.ready("a", "code: a")
		for _, host := range []string{"$HOST:8443", "$HOST.", "www.$HOST", "wWw.$HOST:80", "xn--bcher-kva.$HOST"} {
			s.expect(answers{"/a": toPage("a")}, harness.WithHost(s.expand(host)))
		}
		s.expect(answers{"/a": problem(404, "Unknown host")}, harness.WithHost(s.expand("other.$HOST")))
	})

	It("gives its links a new short URL when its own changes", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "code: a")
		s.editDomain(`url: "http://new.$HOST:8080/go", extraHosts: [$HOST]`)
		Eventually(func() string { return cluster.WaitReady(ctx, link).Status.URL }).Should(Equal(s.expand("http://new.$HOST:8080/go/a")))
		s.expect(answers{"/go/a": toPage("a")})
	})

	It("can be created after its links, deleted and created again, and they keep their codes", func(ctx context.Context) {
		s := site{ctx: ctx, domain: cluster.Domain(), namespace: cluster.Namespace(ctx)}
		link := s.refused("a", "", "DomainNotFound")
		cluster.CreateDomain(ctx, s.domain.DeepCopy())
		path := "/" + cluster.WaitReady(ctx, link).Status.Code
		s.remove(s.domain)
		cluster.WaitRefused(ctx, link, "DomainNotFound")
		s.expect(answers{path: problem(404, "Unknown host")})
		cluster.CreateDomain(ctx, s.domain.DeepCopy())
		s.expect(answers{path: toPage("a")})
	})

	It("is HostTaken while an older one has one of its hosts, and goes on serving on the others", func(ctx context.Context) {
		older := newSite(ctx, "")
		// Of two domains created in the same second, the first by name counts as older, so give this one a later name.
		newer := site{ctx: ctx, domain: cluster.Domain(), namespace: older.namespace}
		newer.domain.Name = "z" + newer.domain.Name
		newer.decode(`url: "https://$HOST"`, &newer.domain.Spec)
		cluster.CreateDomain(ctx, newer.domain)
		older.ready("older", "code: a")
		granted := newer.ready("newer", "code: a")

		newer.editDomain(older.expand("extraHosts: [$HOST]"))
		Expect(newer.waitDomain("HostTaken")).To(ContainSubstring(older.domain.Name))
		Expect(cluster.WaitRefused(ctx, granted, "DomainNotReady").Status.Conditions).To(beActive("Redirecting"))
		newer.refused("waiting", "code: b", "DomainNotReady")
		newer.expect(answers{"/a": toPage("newer"), "/b": notFound})
		older.expect(answers{"/a": toPage("older")})
		older.waitDomain("Accepted")

		older.remove(older.domain)
		newer.waitDomain("Accepted")
		older.expect(answers{"/a": toPage("newer"), "/b": toPage("waiting")})
	})

	DescribeTable("is InvalidSpec, and grants nothing until it is fixed",
		func(ctx context.Context, field, value string) {
			s := newSite(ctx, "codeMatching: IgnoreCase")
			s.ready("granted", "code: a")
			s.editDomain(field + ": " + value)
			Expect(s.waitDomain("InvalidSpec")).To(HavePrefix("spec." + field))
			s.refused("waiting", "code: b", "DomainNotReady")
			if field == "namespaceSelector" {
				s.expect(answers{"/a": refusedByPolicy})
			} else {
				s.expect(answers{"/a": toPage("granted"), "/b": notFound})
			}
			s.editDomain(field + ": null")
			s.expect(answers{"/a": toPage("granted"), "/b": toPage("waiting")})
		},
		Entry(nil, "rootTarget", `"https://$HOST"`),
		Entry(nil, "notFoundTarget", `"https://$HOST/x/{path}"`),
		Entry(nil, "extraHosts", `["a|b"]`),
		Entry(nil, "allowedTargetHosts", `[example.com, "a|b"]`),
		Entry(nil, "sharedPrefixes", "[Robots.txt]"),
		Entry(nil, "codes", "{alphabet: aA}"),
		Entry(nil, "namespaceSelector", "{matchExpressions: [{key: a, operator: Near}]}"),
	)

	It("is CodeMatchingChanged if it is re-created while claims with the other codeMatching exist, until they are released", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "code: Docs")
		s.remove(s.domain)
		Expect(cluster.Client.Create(ctx, &v1.LinkDomain{
			ObjectMeta: metav1.ObjectMeta{Name: s.domain.Name}, Spec: v1.LinkDomainSpec{URL: s.domain.Spec.URL, CodeMatching: "IgnoreCase"},
		})).To(Succeed())
		s.waitDomain("CodeMatchingChanged")
		cluster.WaitRefused(ctx, link, "DomainNotReady")
		s.expect(answers{"/Docs": toPage("a"), "/docs": notFound})

		s.release("Docs")
		s.waitDomain("Accepted")
		s.expect(answers{"/Docs": toPage("a"), "/docs": toPage("a")})
	})
})
