package operator_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

var _ = Describe("A newcomer's mistake", func() {
	manifest := func(namespace, spec string) string {
		return fmt.Sprintf("apiVersion: shortlink.dev/v1\nkind: ShortLink\nmetadata: {name: first, namespace: %s}\n%s\n", namespace, spec)
	}

	DescribeTable("is refused by kubectl apply, which says what to write", func(ctx context.Context, spec, advice string) {
		namespace := cluster.Namespace(ctx)
		output, err := cluster.Apply(ctx, manifest(namespace, spec))
		Expect(err).To(HaveOccurred())
		Expect(output).To(And(ContainSubstring("spec.target"), ContainSubstring(advice)))
		Expect(cluster.Links(ctx, namespace)).To(BeEmpty())
	},
		Entry("no spec", "", "write the URL that the link leads to"),
		Entry("no target", "spec: {code: docs}", "write the URL that the link leads to"),
		Entry("no scheme", "spec: {target: example.com/docs}", "starting with https://"),
		Entry("a script", `spec: {target: "javascript:alert(1)"}`, "write an https:// URL"),
		Entry("too long a target", "spec: {target: https://example.com/"+strings.Repeat("a", 8192)+"}", "may not be more than 8192"),
	)

	It("of having no domain is explained, and heals when the advice is followed", func(ctx context.Context) {
		cluster.StartControllers(ctx, 1)
		redirector := cluster.StartRedirector(ctx)
		namespace := cluster.Namespace(ctx)
		output, err := cluster.Apply(ctx, manifest(namespace, "spec: {target: https://example.com/docs}"))
		Expect(err).NotTo(HaveOccurred(), output)

		link := cluster.WaitRefused(ctx, &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "first"}}, "DomainNotFound")
		Expect(link.Status.URL).To(BeEmpty())
		Expect(harness.ReadyMessage(link)).To(ContainSubstring("kubectl apply"))

		By("applying the manifest in the message, just as it is")
		advice := regexp.MustCompile(`\{apiVersion.*\}`).FindString(harness.ReadyMessage(link))
		output, err = cluster.Apply(ctx, advice)
		Expect(err).NotTo(HaveOccurred(), output)
		DeferCleanup(func(ctx context.Context) error {
			return cluster.Client.Delete(ctx, &v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: "default"}})
		})

		link = cluster.WaitReady(ctx, link)
		Eventually(redirector.Visiting(link.Status.URL)).Should(harness.RedirectTo("https://example.com/docs"))
	})
})
