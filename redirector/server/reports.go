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
	// reportTimeout is how long the query goes on, for the visitor who reloads.
	reportTimeout = 10 * time.Second
	// A report is reused while it is fresh, and until it is stale if there is no newer one.
	reportFresh, reportStale = 2 * time.Second, time.Minute
	// maxReportQueries leaves connections for writing clicks.
	maxReportQueries  = 2
	maxWaitingReports = 16
)

// reporter is stats.Store.Report, or a fault in its place.
type reporter func(context.Context, stats.Link, time.Time) (*stats.Report, error)

// reports stands between info pages and the database. Waiting here takes no
// page worker, so a slow database costs pages only their statistics.
type reports struct {
	read    reporter
	clock   clock.PassiveClock
	logger  *slog.Logger
	queries gate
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
		queries: newGate(min(pageWorkers(), maxReportQueries), maxWaitingReports),
	}
}

// get returns a link's report, or the zero value if none can be had in time.
func (r *reports) get(link stats.Link) datedReport {
	key := strings.Join(append([]string{link.Domain, link.Namespace}, link.Codes...), " ")
	if r.younger(key, reportFresh).report != nil {
		return r.younger(key, reportStale)
	}
	deadline := time.After(reportWait)
	if r.queries.enter(reportWait) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer r.queries.leave()
			r.refresh(key, link)
		}()
		select {
		case <-done:
		case <-deadline:
		}
	}
	return r.younger(key, reportStale)
}

func (r *reports) younger(key string, age time.Duration) datedReport {
	if cached, found := r.recent.get(key); found && r.clock.Since(cached.time) < age {
		return cached
	}
	return datedReport{}
}

func (r *reports) refresh(key string, link stats.Link) {
	if r.younger(key, reportFresh).report != nil {
		return // read for another visitor while this one waited
	}
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	report, err := r.read(ctx, link, r.clock.Now())
	// Once an outage, or visitors could fill the log.
	if wasFailing := r.failing.Swap(err != nil); err != nil && !wasFailing {
		r.logger.Warn("Info pages lack their statistics", "err", err)
	}
	if err == nil {
		r.recent.put(key, datedReport{report, r.clock.Now()})
	}
}
