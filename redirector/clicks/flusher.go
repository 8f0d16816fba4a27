package clicks

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

const (
	// talliesPerBatch is small because encoding a batch takes CPU time, and on a single core redirects
	// have to wait for it.
	talliesPerBatch = 200
	batchTimeout    = 30 * time.Second
	pruneInterval   = time.Hour
)

// Database stores click counts. stats.Store implements it.
type Database interface {
	Add(ctx context.Context, batch stats.Batch, now time.Time) error
	Prune(ctx context.Context, now time.Time) error
}

// Flusher moves a Counter's clicks to the database. A batch that fails is retried unchanged, with the same
// sequence number. If it had in fact been stored and only the reply was lost, the database recognises the
// number and counts it once. A Flusher's methods must not be called concurrently.
type Flusher struct {
	counter  *Counter
	database Database
	logger   *slog.Logger
	flushes  *prometheus.CounterVec

	// writer identifies this process to the database.
	writer string
	// unsent holds the tallies that were taken from the counter and are not yet known to be stored.
	unsent []tally
	// sequence is the number of the next batch, which starts at unsent[0].
	sequence int64
}

// NewFlusher returns a Flusher.
func NewFlusher(counter *Counter, database Database, logger *slog.Logger, registry prometheus.Registerer) *Flusher {
	flushes := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortlink_click_batches_total", Help: "Batches of clicks sent to the statistics database, by result.",
	}, []string{"result"})
	flushes.WithLabelValues("stored")
	flushes.WithLabelValues("failed")
	return &Flusher{counter: counter, database: database, logger: logger, flushes: flushes, writer: rand.Text(), sequence: 1}
}

// Run flushes at every interval, and deletes old counts once an hour, until ctx ends.
func (f *Flusher) Run(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var pruned time.Time
	for failing := false; ; {
		err := f.Flush(ctx)
		// The first prune runs at start-up, so an unreachable database is logged even before there is a
		// click.
		if err == nil && time.Since(pruned) >= pruneInterval {
			if err = f.prune(ctx); err == nil {
				pruned = time.Now()
			}
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			f.logger.Error("Cannot write to the statistics database; clicks wait in memory", "err", err)
		case err == nil && failing:
			f.logger.Info("The statistics database works again")
		}
		failing = err != nil

		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-f.counter.flushEarly:
		}
	}
}

// Finish is called at shutdown. It retries until every click is stored or ctx ends, and then logs how many
// are left, if any.
func (f *Flusher) Finish(ctx context.Context) {
	for {
		err := f.Flush(ctx)
		if err == nil {
			return
		}
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
			f.logger.Error("Stopping with clicks that may not be stored", "clicks", f.counter.unstoredClicks(), "err", err)
			return
		}
	}
}

// Flush first sends what an earlier call failed to send, and then all clicks that were counted since.
func (f *Flusher) Flush(ctx context.Context) error {
	if err := f.send(ctx); err != nil {
		return err
	}
	f.unsent = f.counter.take()
	return f.send(ctx)
}

func (f *Flusher) send(ctx context.Context) error {
	var batch stats.Batch
	for len(f.unsent) > 0 {
		size := min(len(f.unsent), talliesPerBatch)
		batch = stats.Batch{Writer: f.writer, Sequence: f.sequence, Rows: batch.Rows[:0]}
		for i := range size {
			batch.Rows = f.unsent[i].appendRows(batch.Rows)
		}
		attempt, cancel := context.WithTimeout(ctx, batchTimeout)
		err := f.database.Add(attempt, batch, time.Now())
		cancel()
		if err != nil {
			f.flushes.WithLabelValues("failed").Inc()
			return err
		}
		f.flushes.WithLabelValues("stored").Inc()
		f.counter.markStored(f.unsent[:size])
		f.unsent, f.sequence = f.unsent[size:], f.sequence+1
	}
	f.unsent = nil
	return nil
}

func (f *Flusher) prune(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*batchTimeout)
	defer cancel()
	return f.database.Prune(ctx, time.Now())
}
