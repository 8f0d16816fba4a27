// Package geoip finds the country of an address, from a file in MaxMind's format.
//
// Lookups never touch the file. It is read once for each change, into a table of address ranges that then
// replaces the previous one. So a city database takes no more memory than a country database, and a file that
// is overwritten, damaged or removed leaves the last good table in use.
package geoip

import (
	"context"
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const (
	// checkInterval is how often the file is checked for changes. Polling works on network volumes too,
	// which send no notifications.
	checkInterval = 2 * time.Second
	// checksPerRetry is how many checks pass before a file that could not be read is tried again unchanged,
	// in case the fault was its volume's.
	checksPerRetry = 30
	// startWait is the longest that Start waits for the first reading.
	startWait = 5 * time.Second
)

// Database gives countries from a file, and follows its changes.
type Database struct {
	file   string
	limits limits
	logger *slog.Logger
	table  atomic.Pointer[table]

	healthy, built prometheus.Gauge

	// The rest belongs to the goroutine that follows the file.

	// seen is the version at the last check, and tried the last one that was read, well or not.
	seen, tried *version
	// problem is the error that was last logged, or "" if the file is in use.
	problem string
	// failedChecks counts the checks since reading tried failed.
	failedChecks int
}

// New returns a Database that knows no countries until it is started.
func New(file string, logger *slog.Logger, registry prometheus.Registerer) *Database {
	with := promauto.With(registry)
	d := &Database{
		file: file, limits: defaultLimits, logger: logger,
		healthy: with.NewGauge(prometheus.GaugeOpts{
			Name: "shortlink_geoip_file_ok", Help: "1 if the GeoIP file has been read, and 0 while it is missing or unusable.",
		}),
		built: with.NewGauge(prometheus.GaugeOpts{
			Name: "shortlink_geoip_build_timestamp_seconds", Help: "When the GeoIP data in use was built, or 0 if there is none.",
		}),
	}
	d.table.Store(&table{})
	return d
}

// Country returns an address's two-letter code in capitals, or "" if it is unknown. It allocates nothing.
func (d *Database) Country(address netip.Addr) string { return d.table.Load().find(address).String() }

// Start reads the file, and follows it until ctx ends. It waits for the first reading, so that the first
// visitors have a country too, but not for so long that a slow volume could stop redirects.
func (d *Database) Start(ctx context.Context) {
	firstChecked := make(chan struct{})
	go func() {
		d.check()
		close(firstChecked)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(checkInterval):
				d.check()
			}
		}
	}()
	select {
	case <-firstChecked:
	case <-ctx.Done():
	case <-time.After(startWait):
		d.logger.Warn("Starting without countries, because the GeoIP file is still being read", "file", d.file)
	}
}

// check reads the file if it has changed.
func (d *Database) check() {
	current, err := inspect(d.file, d.limits.fileBytes)
	if err != nil {
		d.seen, d.tried = nil, nil
		d.report(err)
		return
	}
	// A file that differs from the last check may still be being written, and hold parts of two databases.
	// That is worth the risk only if there is no data yet.
	settled := current.equal(d.seen) || d.table.Load().size() == 0
	if d.seen = current; !settled {
		return
	}
	if current.equal(d.tried) {
		if d.problem == "" {
			return
		}
		if d.failedChecks++; d.failedChecks < checksPerRetry {
			return
		}
	}
	d.tried, d.failedChecks = current, 0
	if err := d.load(current); err != nil {
		d.report(err)
	}
}

// load replaces the table, provided that the file is still the expected version once it has been read.
func (d *Database) load(expected *version) error {
	start := time.Now()
	t, metadata, err := read(d.file, d.limits)
	if after, _ := inspect(d.file, d.limits.fileBytes); !expected.equal(after) {
		return errChanged
	}
	if err != nil {
		return err
	}
	d.table.Store(t)
	d.problem = ""
	d.built.Set(float64(metadata.BuildEpoch))
	d.healthy.Set(1)
	d.logger.Info("Read the GeoIP file", "file", d.file, "type", metadata.DatabaseType, "built", metadata.BuildTime().UTC(),
		"ranges", t.size(), "seconds", time.Since(start).Seconds())
	return nil
}

// report logs a problem once, however long it lasts.
func (d *Database) report(err error) {
	d.healthy.Set(0)
	if err.Error() == d.problem {
		return
	}
	d.problem = err.Error()
	if d.table.Load().size() == 0 {
		d.logger.Error("Cannot use the GeoIP file, so addresses have no country", "file", d.file, "err", err)
	} else {
		d.logger.Error("Cannot use the GeoIP file, so its last good data stays in use", "file", d.file, "err", err)
	}
}
