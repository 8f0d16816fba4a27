package statistics

import (
	"context"
	"database/sql"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestStatistics(t *testing.T) { harness.RunSuite(t, "Statistics") }

var cluster *harness.Cluster

var _ = BeforeSuite(func(ctx context.Context) {
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
})

var newSQLite, newPostgres = harness.NewSQLite, harness.NewPostgres

func open(dsn string) *stats.Store {
	GinkgoHelper()
	store, err := stats.Open(dsn)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(store.Close)
	return store
}

func connect(dsn string) *sql.DB {
	GinkgoHelper()
	driver := "pgx"
	if path, ok := strings.CutPrefix(dsn, "sqlite:"); ok {
		driver, dsn = "sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?_pragma=busy_timeout(5000)"
	}
	db, err := sql.Open(driver, dsn)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(db.Close)
	return db
}

// number returns the result of a query that selects one number.
func number(ctx context.Context, db *sql.DB, query string) (n int) {
	GinkgoHelper()
	Expect(db.QueryRowContext(ctx, query).Scan(&n)).To(Succeed())
	return n
}

// storedBytes returns the size of all buckets and journal entries.
func storedBytes(ctx context.Context, dsn string) int {
	GinkgoHelper()
	return number(ctx, connect(dsn), `SELECT CAST(COALESCE(SUM(length(content)), 0) AS bigint) FROM (
		SELECT clicks AS content FROM shortlink_journal UNION ALL SELECT recent FROM shortlink_codes UNION ALL SELECT history FROM shortlink_histories) AS blobs`)
}

// newFolder returns the folder of a process whose clock stands at the given time.
func newFolder(store *stats.Store, now time.Time) *stats.Folder {
	return newFolderWithClock(store, func() time.Time { return now })
}

func newFolderWithClock(store *stats.Store, now clock) *stats.Folder {
	return stats.NewFolder(store, now, slog.New(slog.DiscardHandler), prometheus.NewRegistry())
}

type clock func() time.Time

func (c clock) Now() time.Time                  { return c() }
func (c clock) Since(t time.Time) time.Duration { return c().Sub(t) }
