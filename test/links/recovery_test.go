package links_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

var _ = withController("A link", func() {
	It("may lead to a code that it has given up", func(ctx context.Context) {
		s := newSite(ctx, "")
		old := s.ready("old", "code: wiki")
		wiki := old.Status.URL
		cluster.WaitReady(ctx, s.edit(old, `code: wiki-old, target: "`+wiki+`"`))
		s.ready("new", "code: wiki")
		s.expect(answers{"/wiki": toPage("new")})
		Eventually(direct.Visiting(wiki + "-old")).Should(HaveField("Location", wiki))
	})

	It("gets a waiting alias once a released claim brings it under the code limit, even while its status says CodeTaken", func(ctx context.Context) {
		s := newSite(ctx, "maxCodesPerNamespace: 1")
		s.otherNamespace().ready("holder", "code: taken")
		filler := s.ready("filler", "code: filler")
		s.refused("a", "code: taken, aliases: [spare]", "CodeTaken")
		Expect(cluster.Client.Delete(ctx, filler)).To(Succeed())
		var claim v1.CodeClaim
		Expect(cluster.Claims(ctx, s.domain)).To(ContainElement(HaveField("Spec.Code", "filler"), &claim))
		Expect(cluster.Client.Delete(ctx, &claim)).To(Succeed())
		s.expect(answers{"/spare": toPage("a")})
	})
})

var _ = withController("A notFoundTarget inside its own domain", func() {
	It("does not lead to itself", func(ctx context.Context) {
		s := newSite(ctx, "")
		missing := strings.TrimSuffix(s.ready("a", "code: a").Status.URL, "a") + "missing"
		s.editDomain(`notFoundTarget: "` + missing + `"`)
		Eventually(direct.Visiting(missing + "-too")).Should(HaveField("Location", missing))
		Expect(direct.Visit(missing)).To(HaveField("Location", BeEmpty()))
	})
})
