package clicks

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/internal/pace"
	"github.com/shortlink-operator/shortlink/internal/stats"
)

const (
	// rowsPerBatch limits the memory that a flush needs. Most flushes fit into one batch.
	rowsPerBatch = 20_000
	batchTimeout = 30 * time.Second
	// pruneInterval is short because pruning also keeps the rows that a fold rewrites small.
	pruneInterval = stats.Resolution
	// pruneTimeout ends pruning if the database has stopped answering. The next run does the rest.
	pruneTimeout = 30 * time.Minute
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
	// taken is the sheet that is being sent, or nil. unsent are its tallies that are not yet known to be stored.
	taken  *sheet
	unsent []*tally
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

// Run flushes at every interval until ctx ends. It deletes old counts meanwhile, which no flush waits for.
func (f *Flusher) Run(ctx context.Context, interval time.Duration) {
	var pruning sync.WaitGroup
	defer pruning.Wait()
	pruning.Go(func() { f.keepPruning(ctx) })

	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := f.Flush(ctx)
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
	f.taken = f.counter.take()
	f.unsent = byNamespace(f.taken.tallies)
	return f.send(ctx)
}

// byNamespace puts the tallies of each namespace next to each other. The journal gets an entry for each
// namespace in a batch, and few large entries are cheaper than many small ones.
func byNamespace(tallies []tally) []*tally {
	var pacer pace.Pacer
	groups := map[string][]*tally{}
	for i := range tallies {
		namespace := tallies[i].code.Namespace
		groups[namespace] = append(groups[namespace], &tallies[i])
		pacer.Step()
	}
	return slices.Concat(slices.Collect(maps.Values(groups))...)
}

// send sends the taken sheet in batches. The last batch also has the unknown codes.
func (f *Flusher) send(ctx context.Context) error {
	var rows []stats.Row
	for f.taken != nil {
		rows = slices.Grow(rows[:0], min(len(f.taken.tallies)+f.taken.detailCounts, rowsPerBatch+maxDetailsPerTally))
		rest, clicks := f.unsent, int64(0)
		for ; len(rest) > 0 && len(rows) < rowsPerBatch; rest = rest[1:] {
			rows, clicks = f.taken.appendRows(rows, rest[0]), clicks+rest[0].clicks
		}
		last := len(rest) == 0
		if last {
			rows = f.taken.unknown.appendRows(rows)
		}
		if err := f.sendBatch(ctx, rows); err != nil {
			return err
		}
		f.counter.markStored(clicks, last)
		if f.unsent = rest; last {
			f.taken, f.unsent = nil, nil
		}
	}
	return nil
}

func (f *Flusher) sendBatch(ctx context.Context, rows []stats.Row) error {
	if len(rows) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	if err := f.database.Add(ctx, stats.Batch{Writer: f.writer, Sequence: f.sequence, Rows: rows}, time.Now()); err != nil {
		f.flushes.WithLabelValues("failed").Inc()
		return err
	}
	f.flushes.WithLabelValues("stored").Inc()
	f.sequence++
	return nil
}

// keepPruning first prunes at start-up, so an unreachable database is logged even before there is a click.
func (f *Flusher) keepPruning(ctx context.Context) {
	for failing := false; ; {
		attempt, cancel := context.WithTimeout(ctx, pruneTimeout)
		err := f.database.Prune(attempt, time.Now())
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			f.logger.Warn("Cannot prune the statistics database", "err", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(pruneInterval):
		}
	}
}
