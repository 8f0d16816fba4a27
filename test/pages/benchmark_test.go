//go:build long

package pages

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

// redirectRate returns the redirects per second that 16 concurrent clients get in total.
func (f *flood) redirectRate() float64 {
	var answered atomic.Int64
	var clients sync.WaitGroup
	start := time.Now()
	for range 16 {
		clients.Go(func() {
			defer GinkgoRecover()
			for time.Since(start) < 2*time.Second {
				Expect(f.Visit(f.url)).To(harness.RedirectTo(floodTarget))
				answered.Add(1)
			}
		})
	}
	clients.Wait()
	return float64(answered.Load()) / time.Since(start).Seconds()
}

var _ = It("Redirects under a flood are measured against the same run without it", Label("benchmark"), func(ctx context.Context) {
	f := newFlood(ctx)
	ratios := make([]float64, 5)
	for round := range ratios {
		alone := f.redirectRate()
		f.during(func() { ratios[round] = f.redirectRate() / alone })
		AddReportEntry(fmt.Sprintf("%.0f redirects a second alone, and %.2f of that under the flood", alone, ratios[round]))
	}
	Expect(f.shed.Load()).To(BeNumerically(">", 0), "the flood must saturate the workers")
	slices.Sort(ratios)
	AddReportEntry(fmt.Sprintf("median ratio %.2f; %d pages served and %d shed", ratios[len(ratios)/2], f.served.Load(), f.shed.Load()))
})
