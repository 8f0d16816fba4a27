package stats

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/utils/clock"
)

const (
	// maxPollInterval is the longest time between two looks at the journal.
	maxPollInterval = 2 * time.Second
	// foldTimeout ends a fold whose database has stopped answering. The next one resumes it.
	foldTimeout = 2 * time.Minute
	// releaseTimeout is how long a stopping process tries to give up its lease.
	releaseTimeout = 500 * time.Millisecond
)

// Folder moves clicks from the journal to the rows that reports read. Every redirector has one, and the one
// that holds a lease in the database does the work. Its methods must not be called concurrently.
type Folder struct {
	store  *Store
	clock  clock.PassiveClock
	logger *slog.Logger
	// holder identifies this process in the lease.
	holder string
	// oldest is when the journal's oldest entry was written, as last seen. It is nil if there was none.
	oldest atomic.Pointer[time.Time]
}

// NewFolder returns a Folder.
func NewFolder(store *Store, clock clock.PassiveClock, logger *slog.Logger, registry prometheus.Registerer) *Folder {
	f := &Folder{store: store, clock: clock, logger: logger, holder: rand.Text()}
	promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "shortlink_click_fold_lag_seconds", Help: "How long the oldest stored clicks have waited to appear in reports, or 0 if none wait.",
	}, f.lag)
	return f
}

func (f *Folder) lag() float64 {
	if oldest := f.oldest.Load(); oldest != nil {
		return max(0, f.clock.Since(*oldest).Seconds())
	}
	return 0
}

// Run folds until ctx ends. flushInterval is how often each replica adds to the journal.
func (f *Folder) Run(ctx context.Context, flushInterval time.Duration) {
	poll := time.NewTicker(min(flushInterval/2, maxPollInterval))
	defer poll.Stop()
	var next time.Time
	for failing := false; ; {
		attempt, cancel := context.WithTimeout(ctx, foldTimeout)
		waiting, err := f.observe(attempt)
		if waiting && !f.clock.Now().Before(next) {
			next, err = f.foldAndPause(attempt, flushInterval)
		}
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			f.logger.Warn("Cannot fold the journal of the statistics database; its clicks are safe, but reports lack them", "err", err)
		case err == nil && failing:
			f.logger.Info("Folding the journal again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
	}
}

// observe reports whether the journal has entries, and notes the age of the oldest.
func (f *Folder) observe(ctx context.Context) (waiting bool, err error) {
	err = f.store.use(func(d *database) error {
		oldest, err := d.oldestEntry(ctx)
		if waiting = !oldest.IsZero(); waiting {
			f.oldest.Store(&oldest)
		} else if err == nil {
			f.oldest.Store(nil)
		}
		return err
	})
	return waiting, err
}

// foldAndPause folds, and returns when the next fold is due. It keeps the lease until then, or else the
// replicas would fold one after another.
func (f *Folder) foldAndPause(ctx context.Context, flushInterval time.Duration) (next time.Time, err error) {
	err = f.store.use(func(d *database) error {
		started := f.clock.Now()
		if err := d.fold(ctx, f.holder, f.clock); err != nil {
			return err
		}
		next = f.clock.Now().Add(pauseAfter(f.clock.Since(started), flushInterval))
		return d.keepLease(ctx, f.holder, next)
	})
	return next, ignoreNotHolder(err)
}

// pauseAfter returns how long to wait after a fold that took the given time. Waiting makes folding cheaper,
// since a code is written once however many flushes it was in. So a fold aims to take 5% of the time,
// unless a click would then need more than 5.5 flush intervals to reach its report. It never takes more than half.
func pauseAfter(took, flushInterval time.Duration) time.Duration {
	// A click can wait for a flush, just miss a fold, and then wait for that fold, the pause and the next fold.
	longest := flushInterval*11/2 - flushInterval - 2*took
	return max(took, min(19*took, longest))
}

// Fold folds what is in the journal now, and then gives up the lease. It does nothing while another process
// holds the lease.
func (f *Folder) Fold(ctx context.Context) error {
	return f.store.use(func(d *database) error {
		err := ignoreNotHolder(d.fold(ctx, f.holder, f.clock))
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		return errors.Join(err, d.keepLease(releasing, f.holder, time.Unix(0, 0)))
	})
}

func ignoreNotHolder(err error) error {
	if errors.Is(err, errNotHolder) {
		return nil
	}
	return err
}
