package pages

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/test/harness"
)

const (
	floodTarget = "https://example.com/popular"
	// floodClients is more than the redirector's page workers and their queue can hold together.
	floodClients = 96
	// floodInterval limits the flood to 1,000 requests a second.
	floodInterval = time.Millisecond
)

// flood asks one redirector for info pages, and for large QR codes in more sizes than it caches.
type flood struct {
	*harness.Redirector
	url          string
	served, shed atomic.Int64
}

func newFlood(ctx context.Context) *flood {
	GinkgoHelper()
	domain := cluster.Domain()
	domain.Spec.InfoPages = v1.InfoPagesStatistics
	link := cluster.CreateReady(ctx, harness.Link(cluster.CreateDomain(ctx, domain), cluster.Namespace(ctx), "popular", floodTarget))
	dsn := "sqlite:" + filepath.Join(GinkgoT().TempDir(), "clicks.db")
	return &flood{Redirector: cluster.StartRedirector(ctx, "--stats-database", dsn), url: link.Status.URL}
}

// during sends the flood for as long as work runs.
func (f *flood) during(work func()) {
	ticker, stop := time.NewTicker(floodInterval), make(chan struct{})
	var clients sync.WaitGroup
	defer ticker.Stop()
	defer clients.Wait()
	defer close(stop)
	var sent atomic.Int64
	for range floodClients {
		clients.Go(func() {
			defer GinkgoRecover()
			for {
				select {
				case <-stop:
					return
				case <-ticker.C:
					f.send(sent.Add(1))
				}
			}
		})
	}
	work()
}

func (f *flood) send(n int64) {
	url := f.url + "+"
	if n%2 == 0 {
		url = fmt.Sprintf("%s.qr?size=%d", f.url, 2048-n/2%1024)
	}
	answer, err := f.Visit(url)
	Expect(err).NotTo(HaveOccurred())
	if answer.Status == http.StatusOK {
		f.served.Add(1)
		return
	}
	Expect(answer.Status).To(Equal(http.StatusServiceUnavailable))
	Expect(answer.Header.Get("Retry-After")).To(Equal("1"))
	f.shed.Add(1)
}

var _ = Describe("A flood of QR and info requests", harness.Race, func() {
	It("is partly refused with 503, while every redirect is answered", func(ctx context.Context) {
		f := newFlood(ctx)
		f.during(func() {
			Eventually(f.shed.Load).Should(BeNumerically(">", 0))
			before := f.shed.Load()
			Eventually(func() int64 {
				for range 200 {
					Expect(f.Visit(f.url)).To(harness.RedirectTo(floodTarget))
				}
				return f.shed.Load() - before
			}).WithPolling(time.Millisecond).Should(BeNumerically(">=", 500))
		})
		Expect(f.served.Load()).To(BeNumerically(">", 0))
		Expect(f.Metric(ctx, `shortlink_requests_total{outcome="shed"}`)).To(BeEquivalentTo(f.shed.Load()))

		By("serving pages again afterwards")
		Expect(f.Visit(f.url + "+")).To(HaveField("Status", http.StatusOK))
	})
})
