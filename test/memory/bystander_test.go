package memory_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const page = "https://example.com/page"

// createNamespace leaves its links in place at the end, since each spec has a control plane of its own.
func createNamespace(ctx context.Context, cluster *harness.Cluster, meta metav1.ObjectMeta) string {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, &corev1.Namespace{ObjectMeta: meta})).To(Succeed())
	return meta.Name
}

// bystander is a team with ordinary links, which must notice nothing of what another team does.
type bystander struct {
	cluster   *harness.Cluster
	domain    *v1.LinkDomain
	namespace string
	granted   []*v1.ShortLink
	slowest   time.Duration
}

func newBystander(ctx context.Context, cluster *harness.Cluster, domain *v1.LinkDomain) *bystander {
	GinkgoHelper()
	// The name sorts last, so that its links come at the end of a list.
	return &bystander{cluster: cluster, domain: domain, namespace: createNamespace(ctx, cluster, metav1.ObjectMeta{Name: "zoo"})}
}

// getCode creates a link, and waits until it is served.
func (b *bystander) getCode(ctx context.Context, p programs, options ...harness.LinkOption) {
	GinkgoHelper()
	began := time.Now()
	link := b.cluster.CreateReady(ctx, harness.Link(b.domain, b.namespace, fmt.Sprint("link-", len(b.granted)), page, options...))
	p.expectServed(link.Status.URL)
	b.granted, b.slowest = append(b.granted, link), max(b.slowest, time.Since(began))
}

// click visits and expands the links that the bystander has so far, until the returned function is called.
// That asserts that every answer was right.
func (b *bystander) click(p programs) (finish func()) {
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	var clicking sync.WaitGroup
	var failures []string
	links, requests := b.granted, 0
	clicking.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			shortURL := links[requests/2%len(links)].Status.URL
			requests += 2
			if answer, err := p.redirector.Visit(shortURL); answer.Location != page {
				failures = append(failures, fmt.Sprintf("visit %s: %d, %v", shortURL, answer.Status, err))
			}
			if status, err := p.expand(shortURL); status != http.StatusOK {
				failures = append(failures, fmt.Sprintf("expand %s: %d, %v", shortURL, status, err))
			}
		}, 20*time.Millisecond)
	})
	return func() {
		GinkgoHelper()
		stop()
		clicking.Wait()
		GinkgoWriter.Printf("The bystander made %d requests, of which %d failed. The slowest of its %d links was served after %s.\n",
			requests, len(failures), len(b.granted), b.slowest.Round(time.Millisecond))
		Expect(requests).To(BeNumerically(">", 0))
		Expect(failures).To(BeEmpty())
	}
}
