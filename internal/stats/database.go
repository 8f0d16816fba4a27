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
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // registers the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// dialect holds everything that differs between SQLite and PostgreSQL.
type dialect struct {
	goose goose.Dialect
	// elements is SQL that turns the JSON array $1 into a table, with one element a row in the column
	// "value".
	elements string
	// beginWrite is SQL to run at the start of every write transaction, if any is needed.
	beginWrite string
}

// The advisory locks that shortlink takes in PostgreSQL.
const (
	migrationLock = 0x73686F72746C6E00
	writerLock    = migrationLock + 1
)

// plannerSettings make PostgreSQL plan each batch afresh, use the indexes, and skip JIT compilation. A plan
// that was made while the table was small, or before it was analysed, would read the whole table for
// every batch.
const plannerSettings = "SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = off"

// lockWriters makes a PostgreSQL transaction the only writer, so that two replicas cannot deadlock.
// The timeout frees the lock if its holder freezes or loses its connection.
const lockWriters = "SET LOCAL idle_in_transaction_session_timeout = '15s'; SELECT pg_advisory_xact_lock(%d)"

var (
	sqlite   = dialect{goose: goose.DialectSQLite3, elements: "json_each($1)"}
	postgres = dialect{
		goose:      goose.DialectPostgres,
		elements:   "jsonb_array_elements($1::text::jsonb)",
		beginWrite: plannerSettings + "; " + fmt.Sprintf(lockWriters, int64(writerLock)),
	}
)

// database is the connections to the database that one DSN names. It is safe for concurrent use.
type database struct {
	dsn     string
	db      *sql.DB
	dialect dialect

	migrating chan struct{} // a mutex whose wait can be cancelled
	migrated  atomic.Bool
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
		d.db, d.dialect = db, sqlite
	case "postgres", "postgresql":
		config, err := pgx.ParseConfig(dsn)
		if err != nil || !strings.HasPrefix(rest, "//") {
			return nil, errors.New("the PostgreSQL URL is malformed, or names a file that cannot be read: write postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
		}
		d.db, d.dialect = sql.OpenDB(redactingConnector{stdlib.GetConnector(*config)}), postgres
	default:
		return nil, errors.New("the database must start with sqlite: or postgres://, as in sqlite:/data/clicks.db")
	}
	d.db.SetMaxOpenConns(4)
	d.db.SetMaxIdleConns(4)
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
	options := []goose.ProviderOption{goose.WithTableName("shortlink_migrations"), goose.WithDisableGlobalRegistry(true)}
	if d.dialect == postgres {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, 60))
		if err != nil {
			return err
		}
		options = append(options, goose.WithSessionLocker(locker))
	}
	provider, err := goose.NewProvider(d.dialect.goose, d.db, files, options...)
	if err != nil {
		return err
	}
	// SQLite has no migration lock. If two processes migrate at once, one fails without changing anything,
	// and on its second try finds the work done.
	if _, err = provider.Up(ctx); err != nil && d.dialect == sqlite {
		_, err = provider.Up(ctx)
	}
	return err
}

// wrapFailure adds context to a database error. It also makes the next call run the migrations again, in
// case the database was replaced by an empty one.
func (d *database) wrapFailure(doing string, err error) error {
	if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		d.migrated.Store(false)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
