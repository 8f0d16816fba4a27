package stats

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver

	"github.com/shortlink-operator/shortlink/internal/pace"
)

//go:embed migrations/*.sql
var migrations embed.FS

// dialect is everything that differs between SQLite and PostgreSQL.
type dialect interface {
	newMigrator(db *sql.DB, files fs.FS, options ...goose.ProviderOption) (*goose.Provider, error)
	// lookUp completes a query in which %s stands for "equals one of the strings in the JSON array $1".
	lookUp(query string) string
	// begin is called at the start of each transaction.
	begin(ctx context.Context, tx *sql.Tx) error
	// letOthersWrite is called between the transactions of a fold or of pruning.
	letOthersWrite()

	insertEntries(ctx context.Context, tx *sql.Tx, entries []entry, written int64) error
	// readRecent calls use for each code, with its recent buckets or "".
	readRecent(ctx context.Context, tx *sql.Tx, codes []pendingCode, use func(code *pendingCode, recent string) error) error
	writeCodes(ctx context.Context, tx *sql.Tx, changes []codeChange, pacer *pace.Pacer) error
}

// maxConnections leaves room for a flush, a fold and pruning beside the reports.
const maxConnections = 6

// database is the connections to the database that one DSN names. It is safe for concurrent use.
type database struct {
	dsn     string
	db      *sql.DB
	dialect dialect

	migrating chan struct{} // a mutex whose wait can be cancelled
	migrated  atomic.Bool
	// writers has room for as many write transactions as the database can run at once.
	writers chan struct{}
	// legacyPruned is the Unix time at which pruneLegacy last finished.
	legacyPruned atomic.Int64
	// calls counts the Store's calls that are using this database.
	calls sync.WaitGroup
}

// openDatabase parses a DSN, and does not connect. Its errors never include the DSN.
func openDatabase(dsn string) (*database, error) {
	d := &database{dsn: dsn, migrating: make(chan struct{}, 1)}
	switch scheme, rest, _ := strings.Cut(dsn, ":"); scheme {
	case "sqlite":
		path := strings.TrimPrefix(rest, "//")
		if path == "" || path == ":memory:" {
			return nil, errors.New("sqlite: needs a file, as in sqlite:/data/clicks.db")
		}
		db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+
			"?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=temp_store(MEMORY)")
		if err != nil {
			return nil, err
		}
		// SQLite makes a second writer poll, so a flush could miss every gap between the steps of a fold.
		// Writers of this process therefore queue.
		d.db, d.dialect, d.writers = db, sqlite{}, make(chan struct{}, 1)
	case "postgres", "postgresql":
		config, err := pgx.ParseConfig(dsn)
		if err != nil || !strings.HasPrefix(rest, "//") {
			return nil, errors.New("the PostgreSQL URL is malformed, or names a file that cannot be read: write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
		}
		d.db, d.dialect, d.writers = sql.OpenDB(redactingConnector{stdlib.GetConnector(*config)}), postgres{}, make(chan struct{}, maxConnections)
	default:
		return nil, errors.New("the database must start with sqlite: or postgres://, as in sqlite:/data/clicks.db")
	}
	d.db.SetMaxOpenConns(maxConnections)
	d.db.SetMaxIdleConns(maxConnections)
	return d, nil
}

// Migrate brings the schema up to date. The other methods do so on first use.
func (d *database) Migrate(ctx context.Context) error {
	if d.migrated.Load() {
		return nil
	}
	select {
	case d.migrating <- struct{}{}:
		defer func() { <-d.migrating }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := d.applyMigrations(ctx); err != nil {
		return fmt.Errorf("preparing the statistics database: %w", err)
	}
	d.migrated.Store(true)
	return nil
}

func (d *database) applyMigrations(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := d.dialect.newMigrator(d.db, files, goose.WithTableName("shortlink_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	// SQLite has no migration lock. If two processes apply a migration at once, one fails without changing
	// anything, and on its next try finds the work done. That can happen once for each migration.
	_, err = provider.Up(ctx)
	for tries := len(provider.ListSources()); err != nil && tries > 0 && d.dialect == (sqlite{}); tries-- {
		_, err = provider.Up(ctx)
	}
	return err
}
