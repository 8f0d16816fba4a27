package memory_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/test/harness"
)

// longOwner is an owner reference of over a megabyte. No garbage collector runs here to follow it.
var longOwner = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", UID: "1", Name: strings.Repeat("x", 1_400_000)}}

// padded returns metadata with about a megabyte in fields that no program needs.
func padded(namespace, name string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{}, Annotations: map[string]string{"note": strings.Repeat("x", 200_000)},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", UID: "1", Name: strings.Repeat("x", 200_000)}},
	}
	for i := range 500 {
		key := fmt.Sprintf("%s.example/%063d", strings.Repeat("x", 200), i)
		meta.Labels[key], meta.Finalizers = "yes", append(meta.Finalizers, key)
	}
	return meta
}

var _ = It("keeps none of the fields that it does not use", Label("fields"), func(ctx context.Context) {
	cluster := harness.Start()
	requests := cluster.Audit()
	running := startPrograms(ctx, cluster)
	domain := cluster.CreateDomain(ctx, cluster.Domain())
	tenant, other := createNamespace(ctx, cluster, metav1.ObjectMeta{Name: "tenant"}), newBystander(ctx, cluster, domain)
	other.getCode(ctx, running)
	finishClicking := other.click(running)
	before := map[*program]float64{}
	for _, p := range running.all() {
		before[p] = p.liveHeap(ctx)
	}

	By("creating links with very long owner references")
	links := make([]*v1.ShortLink, sized(10, 500))
	for i := range links {
		links[i] = harness.Link(domain, tenant, fmt.Sprint("owned-", i), page)
		links[i].OwnerReferences = longOwner
	}
	for batch := range slices.Chunk(links, 50) {
		cluster.CreateLinks(ctx, batch...)
		other.getCode(ctx, running)
	}
	Eventually(running.controller.metric).WithArguments(ctx, `shortlink_links{state="pending"}`).Should(BeZero())
	last := cluster.WaitReady(ctx, links[len(links)-1])
	running.expectServed(last.Status.URL)
	Expect(slices.Equal(last.OwnerReferences, longOwner)).To(BeTrue(), "writing the status leaves the owner reference in place")

	By("padding objects of every kind")
	for i := range 12 {
		name := fmt.Sprint("padded-", i)
		createNamespace(ctx, cluster, padded("", name))
		Expect(cluster.Client.Create(ctx, &v1.LinkDomain{ObjectMeta: padded("", name), Spec: v1.LinkDomainSpec{URL: "https://" + name + ".example.test"}})).To(Succeed())
		Expect(cluster.Client.Create(ctx, &v1.CodeClaim{
			ObjectMeta: padded("", code.ClaimName(domain.Name, name, v1.MatchExact)),
			Spec:       v1.CodeClaimSpec{Domain: domain.Name, Code: name, Origin: v1.OriginReserved, Link: v1.LinkReference{Namespace: name}},
		})).To(Succeed())
		cluster.CreateLinks(ctx, &v1.ShortLink{ObjectMeta: padded(name, name), Spec: v1.ShortLinkSpec{Domain: domain.Name, Target: page}})
	}
	inPadded := cluster.WaitReady(ctx, harness.Link(domain, "padded-11", "padded-11", page))
	running.expectServed(inPadded.Status.URL)
	Expect(inPadded.Labels).To(HaveLen(500))
	other.getCode(ctx, running)
	for _, p := range running.all() {
		grown := p.liveHeap(ctx) - before[p]
		GinkgoWriter.Printf("The live heap of %s grew by %.1f MiB\n", p.Name, grown/mebibyte)
		// The watch of each of the four kinds keeps buffers for its largest event.
		Expect(grown).To(BeNumerically("<", 16*mebibyte), p.Name)
	}

	By("correcting a forged status, although only a checksum of its text is kept")
	forged := cluster.CreateReady(ctx, harness.Link(domain, tenant, "forged", page))
	genuine := forged.Status.DeepCopy()
	for i := range 6 {
		forged.Status.Conditions = append(forged.Status.Conditions, metav1.Condition{
			Type: fmt.Sprint("Forged", i), Status: metav1.ConditionTrue, Reason: "Forged", Message: strings.Repeat("x", 32768), LastTransitionTime: metav1.Now(),
		})
	}
	Expect(cluster.Client.Status().Update(ctx, forged)).To(Succeed())
	Eventually(func() (v1.ShortLinkStatus, error) {
		current := &v1.ShortLink{}
		err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(forged), current)
		return current.Status, err
	}).Should(Equal(*genuine))

	By("applying a later selector to labels that were dropped")
	selectBy := func(label int, operator metav1.LabelSelectorOperator) {
		GinkgoHelper()
		edited := domain.DeepCopy()
		edited.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: fmt.Sprintf("%s.example/%063d", strings.Repeat("x", 200), label), Operator: operator},
		}}
		Expect(cluster.Client.Patch(ctx, edited, client.MergeFrom(domain))).To(Succeed())
	}
	selectBy(1, metav1.LabelSelectorOpDoesNotExist)
	cluster.WaitRefused(ctx, inPadded, "NamespaceNotAllowed")
	Eventually(running.redirector.Visiting(inPadded.Status.URL)).Should(harness.Refuse(http.StatusNotFound))
	Eventually(running.expand).WithArguments(inPadded.Status.URL).Should(Equal(http.StatusNotFound))
	finishClicking()
	selectBy(2, metav1.LabelSelectorOpExists)
	running.expectServed(cluster.WaitReady(ctx, inPadded).Status.URL)
	running.reportPeaks()

	By("starting again with all of them there")
	for _, p := range running.all() {
		Expect(p.Stop()).To(Succeed())
	}
	running = startPrograms(ctx, cluster)
	Expect(running.redirector.Visit(inPadded.Status.URL)).To(harness.RedirectTo(page))
	Expect(running.expand(inPadded.Status.URL)).To(Equal(http.StatusOK))
	running.reportPeaks()
	Expect(harness.Forbidden(requests())).To(BeEmpty(), "the shipped RBAC allows all that the programs ask for")
}, SpecTimeout(sized(5*time.Minute, 30*time.Minute)))
