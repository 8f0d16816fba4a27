package harness

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// NewSQLite returns the DSN of a database that does not exist yet. Its name needs escaping in a URL.
func NewSQLite(context.Context) string {
	return "sqlite:" + filepath.Join(GinkgoT().TempDir(), "clicks #1?.db")
}

// OnBothDatabases returns the entries for a table whose specs take a function that makes a database.
func OnBothDatabases() []TableEntry {
	return []TableEntry{Entry("on SQLite", NewSQLite), Entry("on PostgreSQL", NewPostgres)}
}

// NewPostgres creates an empty database on the server that hack/with-postgres.sh runs, and returns
// its URL. Without a server it skips the spec, or fails it in CI.
func NewPostgres(ctx context.Context) string {
	GinkgoHelper()
	server := os.Getenv("SHORTLINK_TEST_POSTGRES")
	if server == "" {
		const advice = "this spec needs PostgreSQL: run it as `hack/with-postgres.sh make test`"
		Expect(os.Getenv("CI")).To(BeEmpty(), advice)
		Skip(advice)
	}
	execute := func(ctx context.Context, statement string) error {
		connection, err := pgx.Connect(ctx, server)
		if err != nil {
			return err
		}
		defer connection.Close(ctx)
		_, err = connection.Exec(ctx, statement)
		return err
	}
	name := "shortlink_" + strings.ToLower(rand.Text())
	Expect(execute(ctx, "CREATE DATABASE "+name)).To(Succeed())
	DeferCleanup(execute, "DROP DATABASE "+name+" WITH (FORCE)")

	dsn, err := url.Parse(server)
	Expect(err).NotTo(HaveOccurred())
	dsn.Path = "/" + name
	return dsn.String()
}
