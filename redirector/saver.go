package redirector

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/shortlink-operator/shortlink/redirector/index"
)

const (
	// saveInterval is the least time between two saves, unless a change is urgent. With the time
	// that a save takes, every change is in the file within 30 seconds.
	saveInterval = 20 * time.Second
	// checkInterval is how often the saver looks for changes.
	checkInterval = 100 * time.Millisecond
	// finalSaveTimeout is how long a stopping redirector waits for the disk.
	finalSaveTimeout = 5 * time.Second
	// syncBytes is how much is written before it is flushed to the disk. Until then it counts
	// against the container's memory limit, and the kernel cannot reclaim it.
	syncBytes = 8 << 20
	// largeLinksPercent is the part of the memory budget that large links may take in a snapshot. A restarted
	// redirector holds its snapshot and the cluster's objects together for a while, and both must fit.
	largeLinksPercent = 25
)

// saver keeps the snapshot file up to date with an index.
type saver struct {
	file          string
	index         *index.Index
	largeBytes    int
	logger        *slog.Logger
	saved, failed prometheus.Counter

	// changes is the count of the index's changes that the file has, if written is set.
	changes uint64
	written bool
	// urgent is the count of urgent changes at the last attempt, which began at attempted.
	urgent    uint64
	attempted time.Time
	failing   bool
}

// newSaver returns a saver for an index that may take budgetBytes of memory, or any amount if that is 0.
func newSaver(x *index.Index, budgetBytes int, options Options) *saver {
	saves := promauto.With(options.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "shortlink_snapshot_saves_total", Help: "Attempts to save the snapshot, by result.",
	}, []string{"result"})
	return &saver{
		file: options.SnapshotFile, index: x, largeBytes: cmp.Or(budgetBytes/100*largeLinksPercent, math.MaxInt), logger: options.Logger,
		saved: saves.WithLabelValues("saved"), failed: saves.WithLabelValues("failed"),
	}
}

// run saves the index whenever that is due, and once more when ctx ends. The index must be complete.
func (s *saver) run(ctx context.Context) {
	for ctx.Err() == nil {
		started := time.Now()
		if s.isDue(started) {
			s.save(started)
		}
		// Pausing for as long as the save took keeps a run of urgent changes to half of a core.
		select {
		case <-ctx.Done():
		case <-time.After(max(checkInterval, time.Since(started))):
		}
	}
	if s.isBehind() {
		s.save(time.Now())
	}
}

func (s *saver) isBehind() bool {
	changes, _ := s.index.Changes()
	return !s.written || changes != s.changes
}

func (s *saver) isDue(now time.Time) bool {
	_, urgent := s.index.Changes()
	return s.isBehind() && (urgent != s.urgent || now.Sub(s.attempted) >= saveInterval)
}

// save logs only the first of a run of failures. The metric counts them all.
func (s *saver) save(now time.Time) {
	// The counts are read first, so that a change during the save leads to another.
	changes, urgent := s.index.Changes()
	s.urgent, s.attempted = urgent, now
	err := replaceFile(s.file, func(w io.Writer) error { return s.index.WriteSnapshot(w, s.largeBytes) })
	switch {
	case err != nil && !s.failing:
		s.logger.Error("Cannot save the snapshot, so a restart would find an old one or none: give --snapshot-file a file in a writable folder that has room for two copies",
			"file", s.file, "err", err)
	case err == nil && s.failing:
		s.logger.Info("Saved the snapshot again", "file", s.file)
	}
	if s.failing = err != nil; s.failing {
		s.failed.Inc()
		return
	}
	s.changes, s.written = changes, true
	s.saved.Inc()
}

// replaceFile gives a file new content, or leaves it as it was. The temporary file always has the
// same name, so crashes leave at most one behind, and the next save takes it over.
func replaceFile(name string, write func(io.Writer) error) error {
	temporary := name + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(&syncingWriter{file: file}), file.Sync(), file.Close()); err == nil {
		err = os.Rename(temporary, name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}

// syncingWriter flushes a file to the disk after every syncBytes.
type syncingWriter struct {
	file     *os.File
	unsynced int
}

func (w *syncingWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if w.unsynced += n; err == nil && w.unsynced >= syncBytes {
		w.unsynced, err = 0, w.file.Sync()
	}
	return n, err
}
