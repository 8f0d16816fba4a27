package watching_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shortlink-operator/shortlink/hack/local"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func listWithoutStreaming(ctx context.Context) {
	const objects, objectSize = 160, 250_000
	const listSize = objects * objectSize
	namespace := cluster.Namespace(ctx)
	start := func() (*harness.Redirector, []*harness.Process) {
		redirector := cluster.StartRedirector(ctx)
		return redirector, []*harness.Process{redirector.Process, cluster.StartControllers(ctx, 1)[0], startAPI(ctx, namespace).Process}
	}
	peak := func(p *harness.Process) int {
		bytes, err := p.PeakMemory()
		if err != nil {
			Skip("this spec needs Linux's /proc: " + err.Error())
		}
		return bytes
	}

	By("watching while links and namespaces with large annotations arrive one by one")
	first, relisting := start()
	domain := cluster.CreateDomain(ctx, cluster.Domain())
	large := map[string]string{"note": strings.Repeat("x", objectSize)}
	for i := range objects {
		link := harness.Link(domain, namespace, fmt.Sprint("large-", i), "https://example.com/large")
		link.Annotations, link.Spec.Domain = large, "absent"
		Expect(cluster.Client.Create(ctx, link)).To(Succeed())
		Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: link.Name, Annotations: large}})).To(Succeed())
	}
	before := cluster.CreateReady(ctx, harness.Link(domain, namespace, "before", "https://example.com/before"))
	Eventually(first.Visiting(before.Status.URL)).Should(harness.RedirectTo(before.Spec.Target))
	var streamed []int
	for _, p := range relisting {
		streamed = append(streamed, peak(p))
	}

	By("turning streaming lists off, so that these programs list again and new ones list for the first time")
	requests := cluster.Audit()
	duringOutage(ctx, relisting, func() { cluster.SetStreamingLists(false) })
	second, starting := start()
	after := cluster.CreateReady(ctx, harness.Link(domain, namespace, "after", "https://example.com/after"))
	for _, redirector := range []*harness.Redirector{first, second} {
		Eventually(redirector.Visiting(after.Status.URL)).Should(harness.RedirectTo(after.Spec.Target))
		Expect(redirector.Visit(before.Status.URL)).To(harness.RedirectTo(before.Spec.Target))
	}
	for _, account := range []string{local.RedirectorAccount, local.ControllerAccount, local.APIAccount} {
		Expect(requests()).To(ContainElement(And(HaveField("Account", account), HaveField("Status", http.StatusUnprocessableEntity))))
	}

	for i := range streamed {
		for _, p := range []*harness.Process{relisting[i], starting[i]} {
			GinkgoWriter.Printf("%s peaked at %d MiB, against %d MiB with streams alone\n", p.Name, peak(p)>>20, streamed[i]>>20)
		}
	}
	for i := range streamed {
		for _, p := range []*harness.Process{relisting[i], starting[i]} {
			Expect(peak(p)-streamed[i]).To(BeNumerically("<", listSize), "the growth of %s", p.Name)
			for _, resource := range resources {
				Expect(rewinds(ctx, p, resource)).To(BeZero(), "a restart is no rewind")
			}
		}
	}
}
