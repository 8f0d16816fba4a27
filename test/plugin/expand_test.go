package plugin_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

type expansion struct {
	Namespace, Name, State, Page, Location, Why string
	OtherTargets                                []string
}

func (u user) expand(ctx context.Context, asked string) (found expansion) {
	GinkgoHelper()
	ran := u.run(ctx, "expand", asked, "--domain", domain.Name, "-o", "json")
	ran.decode(&found)
	succeeded, leadsSomewhere := ran.Status == 0, found.Location+found.Page != ""
	Expect(succeeded).To(Equal(leadsSomewhere), "%+v", ran)
	return found
}

var _ = Describe("expand", func() {
	It("agrees with the redirector, and says why a URL leads nowhere", func(ctx context.Context) {
		declare(ctx, "docs", "docs", harness.WithAliases("team/文档"), harness.WithRetiredCodes("leaked"), func(s *v1.ShortLinkSpec) {
			s.SubpathTarget = "https://example.com/docs/{path}"
			s.Rules = []v1.Rule{{When: v1.Match{Languages: []string{"de"}}, Target: "https://example.com/de"}}
		})
		declare(ctx, "off", "off", disabled)
		declare(ctx, "over", "over", expired, func(s *v1.ShortLinkSpec) { s.FallbackTarget = "https://example.com/closed" })
		Expect(cluster.Client.Delete(ctx, declare(ctx, "gone", "docs/gone"))).To(Succeed())
		plain := declare(ctx, "plain", "plain", harness.WithAliases("dropped"))
		cluster.Edit(ctx, plain, harness.WithAliases())
		cluster.WaitReady(ctx, plain)

		for path, want := range map[string]struct {
			state  string
			status int
		}{
			"docs?a=1": {"Redirecting", http.StatusFound}, "plain).": {"Redirecting", http.StatusFound},
			"team/%E6%96%87%E6%A1%A3/a%2Fb": {"Redirecting", http.StatusFound}, "docs.qr": {"Redirecting", http.StatusOK},
			"over": {"Expired", http.StatusFound}, "off": {"Disabled", http.StatusGone}, "leaked": {"Retired", http.StatusGone},
			"docs/gone/below": {"Deleted", http.StatusGone}, "dropped": {"Dropped", http.StatusGone}, "team": {"Reserved", http.StatusNotFound},
			"Docs": {"Unknown", http.StatusNotFound}, "plain/below": {"Unknown", http.StatusNotFound},
		} {
			By(path)
			found := admin.expand(ctx, short(path))
			Expect(found.State).To(Equal(want.state))
			explained := found.Why != ""
			Expect(explained).To(Equal(want.state != "Redirecting"))
			if want.status == http.StatusOK {
				Expect(found.Page).To(Equal("QR"))
				found.Location = ""
			}
			Eventually(redirector.Visiting(short(path))).Should(And(HaveField("Status", want.status), HaveField("Location", found.Location)))
		}
		Expect(admin.run(ctx, "expand", "docs", "--domain", domain.Name)).To(succeedWith(
			MatchRegexp(`(?s)Owner: +` + namespace + `/docs\n.*Leads to: +https://example.com/docs \(302\)\nOr, for some: +https://example.com/de\n`)))
		Expect(admin.run(ctx, "expand", "https://unknown.example.test/docs")).To(failWith("no domain with the host"))
	})

	It("follows the domain's case, path and policy", func(ctx context.Context) {
		domain = cluster.Domain()
		domain.Spec.URL, domain.Spec.CodeMatching = domain.Spec.URL+"/go", v1.MatchIgnoreCase
		cluster.CreateDomain(ctx, domain)
		declare(ctx, "docs", "Docs")
		Expect(admin.expand(ctx, short("DOCS")).Location).To(Equal("https://example.com/docs"))
		Expect(cluster.Client.Patch(ctx, domain, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"allowedTargetHosts":["example.org"]}}`)))).To(Succeed())
		Expect(admin.expand(ctx, "docs")).To(And(HaveField("State", "NotServed"), HaveField("Why", HavePrefix("TargetNotAllowed"))))
	})

	It("serves a member who may read no claim or domain, and tells nothing of other namespaces", func(ctx context.Context) {
		reader, other := member(ctx), cluster.Namespace(ctx)
		cluster.CreateReady(ctx, harness.Link(domain, other, "theirs", "https://example.com/secret", harness.WithCode("taken")))
		declare(ctx, "docs", "docs", harness.WithRetiredCodes("leaked"))
		late := harness.Link(domain, namespace, "late", "https://example.com/late", harness.WithCode("taken"))
		cluster.CreateLinks(ctx, late)
		cluster.WaitRefused(ctx, late, v1.ReasonCodeTaken)

		Expect(reader.expand(ctx, short("docs"))).To(And(HaveField("Name", "docs"), HaveField("Location", "https://example.com/docs")))
		Expect(reader.expand(ctx, "leaked").State).To(Equal("Retired"))
		Expect(reader.expand(ctx, "taken")).To(And(HaveField("Namespace", ""), HaveField("Why", ContainSubstring("CodeTaken"))))
		Expect(reader.expand(ctx, "absent").Why).To(ContainSubstring("no link of namespace"))
		Expect(reader.run(ctx, "expand", "docs", "-A")).To(failWith("--namespace"))
		Expect(admin.expand(ctx, "taken").Namespace).To(Equal(other))
	})
})
