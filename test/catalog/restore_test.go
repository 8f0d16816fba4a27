package catalog_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const generatedLinks = 300

var _ = Describe("An empty cluster", Ordered, func() {
	var (
		domain     *v1.LinkDomain
		namespaces []string
		// targets are where each short URL led in the first cluster.
		targets                                           map[string]string
		claims, domains, unpinned, manifests, spreadsheet string
	)
	export := func(ctx context.Context, flags ...string) string {
		GinkgoHelper()
		return succeed(ctx, "", append([]string{"export", "--domain", domain.Name}, flags...)...)
	}
	create := func(ctx context.Context, manifest string) {
		GinkgoHelper()
		cmd := cluster.Kubectl(ctx, "apply", "--server-side", "-f", "-")
		cmd.Stdin = strings.NewReader(manifest)
		output, err := cmd.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	expectEveryURL := func(ctx context.Context) *harness.Redirector {
		GinkgoHelper()
		for _, namespace := range namespaces {
			cluster.WaitAllReady(ctx, namespace, 2*time.Minute)
		}
		redirector := cluster.StartRedirector(ctx)
		for url, target := range targets {
			Eventually(redirector.Visiting(url)).Should(HaveField("Location", target), url)
		}
		Expect(redirector.Visit(domain.Spec.URL + "/leaked")).To(harness.Refuse(http.StatusGone))
		return redirector
	}

	BeforeAll(func(ctx context.Context) {
		controller := cluster.StartControllers(ctx, 1)[0]
		domain, namespaces = cluster.CreateDomain(ctx, cluster.Domain()), []string{cluster.Namespace(ctx), cluster.Namespace(ctx)}
		var links []*v1.ShortLink
		for n := range generatedLinks {
			links = append(links, harness.Link(domain, namespaces[n%2], fmt.Sprintf("link-%d", n), fmt.Sprintf("https://example.com/%d", n)))
		}
		cluster.CreateLinks(ctx, links...)

		By("adding a link with every field, which keeps a generated code beside its declared ones")
		full := harness.Link(domain, namespaces[0], "full", "https://example.com/full", everyField)
		full.Labels = map[string]string{"team": "docs"}
		cluster.CreateReady(ctx, full)
		cluster.Edit(ctx, full, harness.WithCode("007"))
		Expect(cluster.WaitReady(ctx, full).Status.Codes()).To(HaveLen(4))

		By("deleting a link, which leaves only its claim")
		Expect(cluster.Client.Delete(ctx, cluster.CreateReady(ctx,
			harness.Link(domain, namespaces[0], "gone", "https://example.com/gone", harness.WithCode("gone"))))).To(Succeed())

		targets = map[string]string{}
		for _, namespace := range namespaces {
			for _, link := range cluster.WaitAllReady(ctx, namespace, 2*time.Minute) {
				for _, code := range link.Status.Codes() {
					targets[domain.Spec.URL+"/"+code] = link.Spec.Target
				}
			}
		}
		Expect(targets).To(HaveLen(generatedLinks + 4))
		claims, domains, unpinned = export(ctx, "--claims"), export(ctx, "--domains"), export(ctx, "-A", "--pin=false")
		manifests, spreadsheet = export(ctx, "-A"), export(ctx, "-A", "-o", "csv")

		By("exporting only what is asked for")
		Expect(strings.Count(export(ctx, "-A", "-l", "team=docs"), "kind: ShortLink")).To(Equal(1))
		Expect(strings.Count(export(ctx, "-n", namespaces[1], "-o", "json"), `"kind": "ShortLink"`)).To(Equal(generatedLinks / 2))
		Expect(strings.Count(export(ctx, "-n", namespaces[1], "--claims"), "kind: CodeClaim")).To(Equal(generatedLinks / 2))
		controller.Kill()
	})

	BeforeEach(func(ctx context.Context) {
		emptyCluster(ctx, namespaces)
		cluster.StartControllers(ctx, 1)
	})

	It("is restored from claims, domains, and links with no status and no pinning", func(ctx context.Context) {
		Expect(strings.Count(unpinned, "\n  code:")).To(Equal(1))
		Expect(claims + domains + unpinned).NotTo(MatchRegexp(`(?m)^ *(status|uid|resourceVersion|creationTimestamp|managedFields):`))
		create(ctx, claims)
		create(ctx, domains)
		create(ctx, unpinned)
		redirector := expectEveryURL(ctx)
		Expect(redirector.Visit(domain.Spec.URL + "/gone")).To(harness.Refuse(http.StatusGone))
		Expect(export(ctx, "--claims")).To(Equal(claims))
	})

	It("serves every URL from an export as YAML", func(ctx context.Context) {
		create(ctx, domains)
		create(ctx, manifests)
		expectEveryURL(ctx)
		Expect(export(ctx, "-A")).To(Equal(manifests))
	})

	It("serves every URL from an export as CSV", func(ctx context.Context) {
		create(ctx, domains)
		succeed(ctx, spreadsheet, "import", "-", "--apply")
		expectEveryURL(ctx)
		Expect(export(ctx, "-A")).To(Equal(manifests))
	})
})

func everyField(spec *v1.ShortLinkSpec) {
	spec.Aliases, spec.RetiredCodes = []string{"no", "-team/full"}, []string{"leaked"}
	spec.Description, spec.Listed = "=1+1, \"quoted\"\nand a second line ", true
	spec.StatusCode, spec.CacheSeconds, spec.QueryPolicy = http.StatusPermanentRedirect, new(int32(0)), v1.QueryDrop
	spec.SubpathTarget, spec.FallbackTarget = "https://example.com/full/{path}", "https://example.com/closed"
	spec.StartTime, spec.ExpirationTime = new(metav1.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)), new(metav1.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC))
	spec.Rules = []v1.Rule{{When: v1.Match{Countries: []string{"NO"}}, Target: "https://example.com/no"}}
	spec.Variants = []v1.Variant{{Percent: 0, Target: "https://example.com/next"}}
}

// emptyCluster deletes all links, domains and claims, along with the controller's key, counters and Leases.
func emptyCluster(ctx context.Context, namespaces []string) {
	GinkgoHelper()
	for _, namespace := range namespaces {
		Expect(cluster.Client.DeleteAllOf(ctx, &v1.ShortLink{}, client.InNamespace(namespace))).To(Succeed())
	}
	for _, kind := range []client.Object{&v1.LinkDomain{}, &v1.CodeClaim{}} {
		Expect(cluster.Client.DeleteAllOf(ctx, kind)).To(Succeed())
	}
	for _, kind := range []client.Object{&corev1.Secret{}, &corev1.ConfigMap{}, &coordinationv1.Lease{}} {
		Expect(cluster.Client.DeleteAllOf(ctx, kind, client.InNamespace(local.Namespace))).To(Succeed())
	}
}
