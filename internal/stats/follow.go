package stats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	maxDSNBytes = 8 << 10
	// reloadInterval is how often the file is read. The kubelet updates a Secret by swapping a symbolic
	// link, which opening the path again follows.
	reloadInterval = 2 * time.Second
	// connectTimeout and migrateTimeout limit the check of a new DSN.
	connectTimeout = 10 * time.Second
	migrateTimeout = time.Minute
)

// Follow reads the file that holds the DSN, now and then repeatedly until Close, and changes over to each
// new DSN that works. It does not wait for a database. For a fixed DSN it only registers the metric.
func (s *Store) Follow(logger *slog.Logger, registry prometheus.Registerer) {
	valid := promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name: "shortlink_stats_dsn_valid",
		Help: "1 if the configured DSN of the statistics database is in use, and 0 while its file is faulty or a new DSN does not connect.",
	})
	if s.file == "" {
		valid.Set(1)
		return
	}
	var logged string
	check := func(ctx context.Context) {
		previous := s.dsn()
		switch err := s.reload(ctx); {
		case ctx.Err() != nil:
		case err == nil:
			valid.Set(1)
			if logged != "" || previous != s.dsn() {
				logger.Info("Using the DSN in --stats-database-file")
			}
			logged = ""
		case err.Error() != logged:
			valid.Set(0)
			logger.Error("Cannot use the DSN in --stats-database-file; correct it, and no restart is needed", "err", err, "keepingPrevious", previous != "")
			logged = err.Error()
		}
	}
	var ctx context.Context
	ctx, s.stopFollowing = context.WithCancel(context.Background())
	check(ctx)
	go wait.UntilWithContext(ctx, check, reloadInterval)
}

// reload changes over to the file's DSN if that is new. One that replaces another must first prove that it
// works, so that a mistake in the Secret does not cost a working connection.
func (s *Store) reload(ctx context.Context) error {
	dsn, err := readDSN(s.file)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The path is left out, in case the flag was given the DSN itself.
		return fmt.Errorf("the file cannot be read: %w", failure.Err)
	}
	previous := s.dsn()
	if err != nil || dsn == previous {
		return err
	}
	next, err := openDatabase(dsn)
	if err != nil {
		return err
	}
	if previous != "" {
		if err := next.verify(ctx); err != nil {
			return errors.Join(err, next.db.Close())
		}
	}
	s.replace(next)
	return nil
}

// verify connects, and prepares the tables.
func (d *database) verify(ctx context.Context) error {
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := d.db.PingContext(connecting); err != nil {
		return err
	}
	migrating, cancel := context.WithTimeout(ctx, migrateTimeout)
	defer cancel()
	return d.Migrate(migrating)
}

func readDSN(path string) (string, error) {
	file, err := os.Open(path) //nolint:gosec // the administrator names it
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxDSNBytes+1))
	dsn := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxDSNBytes:
		return "", fmt.Errorf("the file has more than %d bytes: it should hold only the DSN", maxDSNBytes)
	case dsn == "":
		return "", errors.New("the file is empty: it should hold a DSN, such as postgres://USER:PASSWORD@HOST/DATABASE")
	}
	return dsn, nil
}
