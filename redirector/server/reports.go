package server

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

const (
	// reportWait is how long a page waits for its statistics.
	reportWait = time.Second
	// reportTimeout is how long the query may run. It outlasts the page, so that a reload finds the result.
	reportTimeout = 10 * time.Second
	// A report younger than reportFresh is reused without a query. One younger than reportStale is
	// shown if the database gives no newer one in time.
	reportFresh, reportStale = 2 * time.Second, time.Minute
	// maxReportQueries limits concurrent queries, to leave database connections free for writing clicks.
	maxReportQueries  = 2
	maxWaitingReports = 16
)

// reporter is stats.Store.Report. Tests replace it, to make the database slow or failing.
type reporter func(context.Context, stats.Link, time.Time) (*stats.Report, error)

// reports caches the statistics of info pages, and limits the queries that they cause. If the
// database is slow or down, a page is shown without its statistics.
type reports struct {
	read    reporter
	clock   clock.PassiveClock
	logger  *slog.Logger
	queries semaphore
	recent  cache[string, datedReport]
	failing atomic.Bool
}

type datedReport struct {
	report *stats.Report
	time   time.Time
}

func newReports(read reporter, options Options) *reports {
	return &reports{
		read: read, clock: options.Clock, logger: options.Logger,
		queries: newSemaphore(min(pageWorkers(), maxReportQueries), maxWaitingReports),
	}
}

// get returns a link's report, or the zero value if none can be had in time.
func (r *reports) get(link stats.Link) datedReport {
	key := strings.Join(append([]string{link.Domain, link.Namespace}, link.Codes...), " ")
	if r.cached(key, reportFresh).report != nil {
		return r.cached(key, reportStale)
	}
	deadline := time.After(reportWait)
	if r.queries.acquire(reportWait) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer r.queries.release()
			r.refresh(key, link)
		}()
		select {
		case <-done:
		case <-deadline:
		}
	}
	return r.cached(key, reportStale)
}

// cached returns the cached report if it is younger than age, and otherwise the zero value.
func (r *reports) cached(key string, age time.Duration) datedReport {
	if cached, found := r.recent.get(key); found && r.clock.Since(cached.time) < age {
		return cached
	}
	return datedReport{}
}

func (r *reports) refresh(key string, link stats.Link) {
	if r.cached(key, reportFresh).report != nil {
		return // Another request has read it while this one waited.
	}
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	report, err := r.read(ctx, link, r.clock.Now())
	// Only the first failure of an outage is logged, or visitors could fill the log.
	if wasFailing := r.failing.Swap(err != nil); err != nil && !wasFailing {
		r.logger.Warn("Info pages lack their statistics", "err", err)
	}
	if err == nil {
		r.recent.put(key, datedReport{report, r.clock.Now()})
	}
}
