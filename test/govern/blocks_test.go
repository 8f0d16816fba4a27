package govern_test

import (
	"context"
	"net/http"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A block", func() {
	const (
		good, evil = "https://example.com/", "https://evil.example/login"
		healthy    = `shortlink_watch_healthy{resource="linkblocks"}`
	)
	gone := And(harness.Refuse(http.StatusGone), HaveField("Body", Not(MatchRegexp(`(?i)evil\.example|`+harness.BlockReason))))
	evilHost := v1.LinkBlockSpec{TargetHosts: []string{"evil.example"}}

	It("stops every way to its target with the controller down, and deleting it restores them", harness.Race, func(ctx context.Context) {
		domain.Spec.NotFoundTarget = "https://sites.example.com/{path}"
		Expect(cluster.Client.Update(ctx, domain)).To(Succeed())
		for code, option := range map[string]harness.LinkOption{
			"main": harness.WithTarget("http://EVIL.example.:8080/"),
			"rule": func(s *v1.ShortLinkSpec) {
				s.Rules = []v1.Rule{{When: v1.Match{Countries: []string{"AT"}}, Target: evil}}
			},
			"variant":  func(s *v1.ShortLinkSpec) { s.Variants = []v1.Variant{{Percent: 1, Target: evil}} },
			"fallback": func(s *v1.ShortLinkSpec) { s.FallbackTarget = evil },
			"template": func(s *v1.ShortLinkSpec) { s.SubpathTarget = evil + "/{path}" },
			"sites":    func(s *v1.ShortLinkSpec) { s.SubpathTarget = "https://sites.example.com/{path}" },
			"forms":    harness.WithTarget("https://forms.example.com/r"),
			"named":    harness.WithAliases("other"),
		} {
			declare(ctx, code, good, option, func(s *v1.ShortLinkSpec) { s.Listed = true })
		}
		edited := declare(ctx, "edited", good)
		redirector := cluster.StartRedirector(ctx)
		Expect(controller.Stop()).To(Succeed())

		block := cluster.Block(ctx, v1.LinkBlockSpec{
			Codes:       []v1.BlockedCode{{Domain: domain.Name, Code: "named"}, {Domain: domain.Name, Code: "unclaimed"}},
			TargetHosts: []string{"evil.example"}, TargetURLs: []string{"https://forms.example.com/r?id=7", "https://sites.example.com/fake/*"},
		})
		cluster.Edit(ctx, edited, harness.WithTarget(evil))
		Eventually(redirector.Visiting(short("edited"))).Should(gone)
		stopped := []string{"main", "rule", "variant", "fallback", "template", "named", "main+", "main.qr", "sites/fake/login", "sites/%66ake", "forms?x&id=%37"}
		for _, path := range append(stopped, "unclaimed", "named/below") {
			Expect(redirector.Visit(short(path))).To(gone, path)
		}
		for _, path := range []string{"other", "sites/real", "forms?id=8", "unknown"} {
			Expect(redirector.Visit(short(path))).To(HaveField("Status", http.StatusFound), path)
		}
		Expect(redirector.Visit(short("fake/login"))).To(harness.Refuse(http.StatusNotFound), "by notFoundTarget")
		Expect(redirector.Visit(short(""))).To(HaveField("Body", And(ContainSubstring("/forms"), Not(MatchRegexp("(?i)evil|/variant|/named")))))

		Expect(cluster.Client.Delete(ctx, block)).To(Succeed())
		for _, path := range stopped {
			Eventually(redirector.Visiting(short(path))).Should(HaveField("Status", BeElementOf(http.StatusOK, http.StatusFound)), path)
		}
	})

	It("stalls its links, which keep their codes, and gives a new one none", func(ctx context.Context) {
		old := cluster.CreateReady(ctx, harness.Link(domain, namespace, "old", evil))
		partly := declare(ctx, "partly", good, harness.WithAliases("stopped"))
		spec := evilHost
		spec.Codes = []v1.BlockedCode{{Domain: domain.Name, Code: "stopped"}}
		block := cluster.Block(ctx, spec)
		Expect(cluster.WaitRefused(ctx, old, "Blocked").Status).To(And(HaveField("URL", old.Status.URL), HaveField("Conditions", harness.HaveCondition("Active", "False"))))
		Expect(cluster.WaitRefused(ctx, partly, "Blocked").Status).To(And(HaveField("Aliases", ConsistOf("stopped")), HaveField("Conditions", harness.HaveCondition("Active", "True"))))
		fresh := harness.Link(domain, namespace, "fresh", evil+"2")
		cluster.CreateLinks(ctx, fresh)
		Expect(cluster.WaitRefused(ctx, fresh, "Blocked").Status.Code).To(BeEmpty())

		Expect(cluster.Client.Delete(ctx, block)).To(Succeed())
		Expect(cluster.WaitReady(ctx, old).Status.Code).To(Equal(old.Status.Code))
		cluster.WaitReady(ctx, partly)
		cluster.WaitReady(ctx, fresh)
	})

	It("keeps its code from being generated", func(ctx context.Context) {
		hashed := cluster.Domain()
		hashed.Spec.Codes.Strategy = v1.StrategyMD5
		twin := cluster.Domain()
		twin.Spec.Codes = hashed.Spec.Codes
		code := cluster.CreateReady(ctx, harness.Link(cluster.CreateDomain(ctx, twin), namespace, "twin", good)).Status.Code
		witness := declare(ctx, "witness", good)
		cluster.Block(ctx, v1.LinkBlockSpec{Codes: []v1.BlockedCode{{Domain: hashed.Name, Code: code}, {Domain: domain.Name, Code: "witness"}}})
		cluster.WaitRefused(ctx, witness, "Blocked")
		Expect(cluster.CreateReady(ctx, harness.Link(cluster.CreateDomain(ctx, hashed), namespace, "hashed", good)).Status.Code).NotTo(Equal(code))
	})

	It("takes effect once its CRD is installed, and no program needs that", func(ctx context.Context) {
		crd := filepath.Join(harness.Checkout(), "config/crd/bases/shortlink.dev_linkblocks.yaml")
		Expect(controller.Stop()).To(Succeed())
		kubectl(ctx, "delete", "-f", crd)
		startController(ctx)
		link, redirector := declare(ctx, "evil", evil), cluster.StartRedirector(ctx)
		Expect(redirector.Visit(link.Status.URL)).To(harness.RedirectTo(evil))
		Expect(redirector.Metric(ctx, healthy)).To(BeEquivalentTo(1))

		kubectl(ctx, "create", "-f", crd)
		Eventually(func() error { return cluster.Client.List(ctx, &v1.LinkBlockList{}) }).Should(Succeed())
		cluster.Block(ctx, evilHost)
		Eventually(redirector.Visiting(link.Status.URL)).Should(gone)
		cluster.WaitRefused(ctx, link, "Blocked")
	})

	It("keeps a starting program unready if that may not read it", func(ctx context.Context) {
		for subcommand, account := range map[string]string{"controller": local.ControllerAccount, "redirector": local.RedirectorAccount, "api": local.APIAccount} {
			restore := cluster.Revoke(ctx, account, "linkblocks")
			var flags []string
			if subcommand != "controller" {
				address, err := local.FreeAddress()
				Expect(err).NotTo(HaveOccurred())
				flags = []string{"--bind-address", address, "--drain-period", "0s"}
			}
			process := cluster.Run(ctx, account, subcommand, flags...)
			Eventually(process.Log).Should(MatchRegexp("linkblocks.* is forbidden"), subcommand)
			Consistently(process.Ready).WithArguments(ctx).Should(BeFalse(), subcommand)
			Expect(process.Metric(ctx, healthy)).To(BeZero())
			restore()
			Expect(process.WaitReady(ctx)).To(Succeed())
			Expect(process.Stop()).To(Succeed())
		}
	})

	It("stays in force, with an alert, while a running redirector may not read it", func(ctx context.Context) {
		link := declare(ctx, "evil", evil)
		block := cluster.Block(ctx, evilHost)
		redirector := cluster.StartRedirector(ctx)
		cluster.Revoke(ctx, local.RedirectorAccount, "linkblocks")
		Expect(cluster.StopAPIServer()).To(Succeed()) // A watch that is open goes on without the right.
		Expect(cluster.StartAPIServer()).To(Succeed())
		Eventually(cluster.Client.Get).WithArguments(ctx, client.ObjectKeyFromObject(block), block).Should(Succeed())
		Eventually(redirector.Log).Should(MatchRegexp("linkblocks.* is forbidden"))
		Consistently(redirector.Visiting(link.Status.URL)).Should(gone)
		Expect(redirector.Metric(ctx, healthy)).To(BeZero())
	})
})
