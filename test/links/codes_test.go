package links_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = withController("A declared code", func() {
	It("is shown as it was typed", func(ctx context.Context) {
		s := newSite(ctx, "codeMatching: IgnoreCase")
		link := s.ready("sale", "code: SpringSale, aliases: [springsale, Größe]")
		Expect(link.Status).To(And(HaveField("Code", "SpringSale"), HaveField("URL", s.expand("https://$HOST/SpringSale")), HaveField("Aliases", ConsistOf("Größe"))))
		s.expect(answers{"/springsale": toPage("sale"), "/SpringSale": toPage("sale")})
		Expect(cluster.WaitReady(ctx, s.edit(link, "code: GRÖSSE")).Status.URL).To(HaveSuffix("/GR%C3%96SSE"))
	})

	It("is refused at apply if it is robots.txt, with the reason", func(ctx context.Context) {
		Expect(cluster.Client.Create(ctx, newSite(ctx, "").link("a", "code: robots.txt"))).To(MatchError(ContainSubstring("crawlers ask for them")))
	})

	DescribeTable("is InvalidCode, while the link's other codes are served",
		func(ctx context.Context, domain, fields, message string) {
			s := newSite(ctx, domain)
			Expect(harness.ReadyMessage(s.refused("a", "code: good, "+fields, "InvalidCode"))).To(ContainSubstring(message))
			s.expect(answers{"/good": toPage("a")})
		},
		Entry("with an invisible letter", "", `aliases: ["a\u3164"]`, "invisible character U+3164"),
		Entry("with a selector outside an emoji", "", `aliases: ["a\uFE0F"]`, "invisible character U+FE0F"),
		Entry("with punctuation outside ASCII", "", `aliases: ["a…b"]`, "use only letters"),
		Entry("reserved in another case", "codeMatching: IgnoreCase", "aliases: [Robots.TXT]", "is reserved"),
		Entry("also retired", "", "aliases: [old], retiredCodes: [old]", "both declared and retired"),
		Entry("a shared prefix", "sharedPrefixes: [d]", "aliases: [d]", "is a shared prefix"),
	)

	DescribeTable("is CodeTaken in any spelling, with a message that names neither the holder nor its namespace",
		func(ctx context.Context, domain, held, wanted string) {
			s := newSite(ctx, domain)
			s.ready("holder", held)
			link := s.otherNamespace().refused("late", wanted, "CodeTaken")
			Expect(harness.ReadyMessage(link)).NotTo(Or(ContainSubstring(s.namespace), ContainSubstring("holder")))
			Expect(link.Status.Code).To(BeEmpty())
		},
		Entry("another case", "codeMatching: IgnoreCase", "code: SpringSale", "code: springSALE"),
		Entry("decomposed", "", "code: caf\u00e9", "code: cafe\u0301"),
		Entry("an emoji with no selector", "", `code: "\u2764\uFE0F"`, `code: "\u2764"`),
		Entry("under another namespace's code", "", "code: team", "code: team/b"),
		Entry("under another namespace's first segment", "", "code: team/a", "code: team/b"),
		Entry("another namespace's first segment", "", "code: team/a", "code: team"),
		Entry("retired by another namespace", "", "retiredCodes: [old]", "code: old"),
	)

	It("stays with its holder when another link is edited to ask for it, until an administrator releases it", func(ctx context.Context) {
		s := newSite(ctx, "")
		holder, late := s.ready("holder", "code: docs"), s.otherNamespace().ready("late", "code: mine")
		refused := cluster.WaitRefused(ctx, s.edit(late, "code: docs"), "CodeTaken")
		Expect(refused.Status).To(And(HaveField("Code", "mine"), HaveField("Conditions", beActive("Redirecting"))))
		s.edit(late, `target: "https://example.com/edited"`)
		s.expect(answers{"/docs": toPage("holder"), "/mine": toPage("edited")})

		s.remove(holder)
		cluster.WaitRefused(ctx, s.edit(late, "description: still waiting"), "CodeTaken")
		s.expect(answers{"/docs": gone})
		s.release("docs")
		s.expect(answers{"/docs": toPage("edited"), "/mine": gone})
	})

	It("passes to a link of the same namespace when its holder is deleted", func(ctx context.Context) {
		s := newSite(ctx, "")
		old := s.ready("old", "code: docs")
		Expect(harness.ReadyMessage(s.refused("new", "code: docs", "CodeTaken"))).To(ContainSubstring(`"old"`))
		s.remove(old)
		s.expect(answers{"/docs": toPage("new")})
	})

	It("can be swapped between two links of a namespace", func(ctx context.Context) {
		s := newSite(ctx, "")
		a, b := s.ready("a", "code: one"), s.ready("b", "code: two")
		cluster.WaitRefused(ctx, s.edit(a, "code: two"), "CodeTaken")
		cluster.WaitReady(ctx, s.edit(b, "code: one"))
		cluster.WaitReady(ctx, a)
		s.expect(answers{"/one": toPage("b"), "/two": toPage("a")})
	})

	It("leaves a generated code working, as an alias", func(ctx context.Context) {
		s := newSite(ctx, "")
		link := s.ready("a", "")
		Expect(cluster.WaitReady(ctx, s.edit(link, "code: nice")).Status.Aliases).To(ConsistOf(link.Status.Code))
		s.expect(answers{"/nice": toPage("a"), "/" + link.Status.Code: toPage("a")})
	})
})

var _ = withController("The first segment of a nested code", func() {
	It("is reserved for the namespace, whose links may nest under it or take it", func(ctx context.Context) {
		s := newSite(ctx, "")
		s.ready("a", "code: team/a")
		Expect(cluster.Claims(ctx, s.domain)).To(ContainElement(And(HaveField("Spec.Code", "team"), HaveField("Spec.Origin", BeEquivalentTo("Reserved")))))
		s.ready("b", "code: team/b/c")
		s.ready("home", "code: team")
		s.expect(answers{"/team": toPage("home"), "/team/a": toPage("a"), "/team/b/c": toPage("b")})
	})

	It("when shared, cannot be retired, and gives no namespace the subpaths of another's code", func(ctx context.Context) {
		s := newSite(ctx, "sharedPrefixes: [d]")
		other := s.otherNamespace()
		s.ready("road", `code: d/road, subpathTarget: "https://example.com/road/{path}"`)
		other.refused("year", "code: d/road/2027, retiredCodes: [d/road/q1]", "CodeTaken")
		s.refused("all", "code: all, retiredCodes: [d]", "InvalidCode")
		s.ready("own", "code: d/road/own")
		s.expect(answers{"/d/road/2027": toPage("road/2027"), "/d/road/q1": toPage("road/q1"), "/d/road/own": toPage("own"), "/d/unknown": notFound})
	})

	It("is open to all while it is shared, and codes granted meanwhile stay when the sharing ends", func(ctx context.Context) {
		s := newSite(ctx, "")
		other := s.otherNamespace()
		s.ready("a", "code: d/a")
		b := other.refused("b", "code: d/b", "CodeTaken")
		s.editDomain("sharedPrefixes: [d]")
		cluster.WaitReady(ctx, b)
		other.refused("twin", "code: d/a", "CodeTaken")

		s.editDomain("sharedPrefixes: null")
		s.waitDomain("Accepted")
		other.refused("c", "code: d/c", "CodeTaken")
		cluster.WaitReady(ctx, other.edit(b, "description: edited"))
		s.expect(answers{"/d/a": toPage("a"), "/d/b": toPage("b"), "/d/c": notFound})
	})
})

var _ = withController("Retiring a code", func() {
	It("rotates a generated one, and can be undone", func(ctx context.Context) {
		s := newSite(ctx, "codes: {strategy: Sequential}")
		link := s.ready("a", "")
		Expect(cluster.WaitReady(ctx, s.edit(link, `retiredCodes: ["0"]`)).Status).To(And(HaveField("Code", "1"), HaveField("Aliases", BeEmpty())))
		s.expect(answers{"/0": gone, "/1": toPage("a")})
		s.edit(link, "retiredCodes: null")
		s.expect(answers{"/0": toPage("a"), "/1": toPage("a")})
	})

	It("keeps a nested code from falling back to a shorter code, even after its link is deleted", func(ctx context.Context) {
		s := newSite(ctx, "")
		s.ready("docs", `code: docs, subpathTarget: "https://example.com/docs/{path}"`)
		Expect(cluster.Client.Delete(ctx, s.ready("r", "code: r, retiredCodes: [docs/secret]"))).To(Succeed())
		s.expect(answers{"/r": gone, "/docs/secret": gone})
	})

	It("takes nothing from another namespace", func(ctx context.Context) {
		s := newSite(ctx, "")
		s.ready("holder", `code: docs, subpathTarget: "https://example.com/docs/{path}"`)
		s.otherNamespace().ready("other", "code: other, retiredCodes: [docs, docs/a, unused]")
		s.expect(answers{"/other": toPage("other"), "/docs": toPage("holder"), "/docs/a": toPage("docs/a"), "/unused": gone})
	})
})

var _ = withController("Moving a link", func() {
	It("takes its codes to another domain, and back", func(ctx context.Context) {
		s, other := newSite(ctx, ""), newSite(ctx, "")
		link := s.ready("a", "aliases: [docs]")
		path := "/" + link.Status.Code
		Expect(cluster.WaitReady(ctx, other.edit(link, "domain: $HOST")).Status.URL).To(Equal(other.expand("https://$HOST") + path))
		other.expect(answers{path: toPage("a"), "/docs": toPage("a")})
		s.expect(answers{path: gone, "/docs": gone})

		s.edit(link, "domain: $HOST")
		s.expect(answers{path: toPage("a"), "/docs": toPage("a")})
		other.expect(answers{path: gone, "/docs": gone})
	})

	It("gives it a new code where its own is taken, and the old one when it returns", func(ctx context.Context) {
		s, other := newSite(ctx, "codes: {strategy: Sequential}"), newSite(ctx, "codes: {strategy: Sequential}")
		link := s.ready("a", "")
		other.ready("native", "")
		Expect(cluster.WaitReady(ctx, other.edit(link, "domain: $HOST")).Status.Code).To(Equal("1"))
		other.expect(answers{"/0": toPage("native"), "/1": toPage("a")})
		Expect(cluster.WaitReady(ctx, s.edit(link, "domain: $HOST")).Status).To(And(HaveField("Code", "0"), HaveField("Aliases", BeEmpty())))
	})
})
