package statistics

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/internal/stats"
	"github.com/shortlink-operator/shortlink/test/harness"
)

func TestStatistics(t *testing.T) { harness.RunSuite(t, "Statistics") }

var cluster *harness.Cluster

var _ = BeforeSuite(func(ctx context.Context) {
	cluster = harness.Start()
	cluster.StartControllers(ctx, 1)
})

func newSQLite(context.Context) string {
	return "sqlite:" + filepath.Join(GinkgoT().TempDir(), "clicks #1?.db")
}

// newPostgres creates an empty database, and returns its URL.
func newPostgres(ctx context.Context) string {
	GinkgoHelper()
	server := os.Getenv("SHORTLINK_TEST_POSTGRES")
	if server == "" {
		const advice = "this spec needs PostgreSQL: run it as `hack/with-postgres.sh make test`"
		Expect(os.Getenv("CI")).NotTo(Equal("true"), advice)
		Skip(advice)
	}
	name := "shortlink_" + strings.ToLower(rand.Text())
	admin := connect(server)
	Expect(admin.ExecContext(ctx, "CREATE DATABASE "+name)).Error().NotTo(HaveOccurred())
	DeferCleanup(func(ctx context.Context) {
		Expect(admin.ExecContext(ctx, "DROP DATABASE "+name+" WITH (FORCE)")).Error().NotTo(HaveOccurred())
	})
	dsn, err := url.Parse(server)
	Expect(err).NotTo(HaveOccurred())
	dsn.Path = "/" + name
	return dsn.String()
}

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

func rowsIn(ctx context.Context, dsn string) (rows int) {
	GinkgoHelper()
	Expect(connect(dsn).QueryRowContext(ctx, "SELECT COUNT(*) FROM shortlink_clicks").Scan(&rows)).To(Succeed())
	return rows
}
