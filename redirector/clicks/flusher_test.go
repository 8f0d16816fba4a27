package clicks

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortlink-operator/shortlink/internal/stats"
)

// failingDatabase stores the first batch, and refuses all later ones.
type failingDatabase struct{ Database }

func (failingDatabase) Add(_ context.Context, batch stats.Batch, _ time.Time) error {
	if batch.Sequence > 1 {
		return errors.New("the database is down")
	}
	return nil
}

func TestFinishLogsHowManyClicksAreLeft(t *testing.T) {
	registry := prometheus.NewRegistry()
	counter := NewCounter(registry)
	clickNewCodes := func(n int) {
		for range n {
			counter.Count(&Click{Code: &stats.Code{}, Time: time.Now(), Kind: stats.Bot})
		}
	}
	var log bytes.Buffer
	flusher := NewFlusher(counter, failingDatabase{}, slog.New(slog.NewTextHandler(&log, nil)), registry)

	// One batch is stored, 5 clicks are left in a failed batch, and 2 more never leave the counter.
	clickNewCodes(rowsPerBatch + 5)
	if flusher.Flush(t.Context()) == nil {
		t.Fatal("the second batch was stored")
	}
	clickNewCodes(2)
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	flusher.Finish(expired)
	if !strings.Contains(log.String(), " clicks=7 ") {
		t.Errorf("the log says %q, want 7 clicks", log.String())
	}
}
