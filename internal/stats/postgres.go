package stats

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

// migrationLock is the advisory lock under which the tables are prepared.
const migrationLock = 0x73686F72746C6E00

// postgres sends many rows in one statement, as arrays, because each statement costs a round trip.
type postgres struct{}

func (postgres) newMigrator(db *sql.DB, files fs.FS, options ...goose.ProviderOption) (*goose.Provider, error) {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, 60))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, db, files, append(options, goose.WithSessionLocker(locker))...)
}

// lookUp runs the query once for each string, and OFFSET keeps the planner from turning that into a join. Until a table
// has been analysed, the planner takes a namespace for one row, and a join then compares each row with every string.
func (postgres) lookUp(query string) string {
	return fmt.Sprintf(`
SELECT found.* FROM (SELECT DISTINCT jsonb_array_elements_text($1::text::jsonb)) AS wanted (key), LATERAL (`+query+` OFFSET 0) AS found`, "= wanted.key")
}

func (postgres) begin(ctx context.Context, tx *sql.Tx) error {
	// The timeout frees the locks of a process that freezes, or whose connection breaks unnoticed by the server.
	// Sequential scans are discouraged because a plan that was made while a table was small would go on reading all of it.
	_, err := tx.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL enable_seqscan = off; SET LOCAL jit = off`)
	return err
}

func (postgres) letOthersWrite() {}

// column returns one field of each row.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i := range rows {
		fields[i] = field(&rows[i])
	}
	return fields
}

// pack joins one field of each row, and returns where each starts, counted from 1, and its length. pgx would grow its
// buffer element by element for an array of them, and make ten times their size in garbage.
func pack[Row any](rows []Row, field func(*Row) []byte) (starts, lengths []int32, packed []byte) {
	next := int32(1)
	lengths = column(rows, func(row *Row) int32 { return int32(len(field(row))) })
	starts = column(lengths, func(length *int32) int32 { next += *length; return next - *length })
	return starts, lengths, slices.Concat(column(rows, field)...)
}

func (postgres) insertEntries(ctx context.Context, tx *sql.Tx, entries []entry, written int64) error {
	const insert = `
INSERT INTO shortlink_journal (id, domain, namespace, written, clicks)
SELECT id, domain, namespace, $6::bigint, substr($7::bytea, start, length)
FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::int[]) AS added (id, domain, namespace, start, length)`
	starts, lengths, clicks := pack(entries, func(e *entry) []byte { return e.clicks })
	_, err := tx.ExecContext(ctx, insert,
		column(entries, func(e *entry) string { return e.id }),
		column(entries, func(e *entry) string { return e.domain }),
		column(entries, func(e *entry) string { return e.namespace }),
		starts, lengths, written, clicks)
	return err
}

func (postgres) readRecent(ctx context.Context, tx *sql.Tx, codes []pendingCode, use func(*pendingCode, string) error) error {
	// A subquery is looked up by its key whatever the table's statistics say. A join might not be.
	const read = `
SELECT place, (SELECT recent FROM shortlink_codes WHERE (domain, namespace, code) = (wanted.domain, wanted.namespace, wanted.code))
FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS wanted (domain, namespace, code, place)`
	var place int64
	var recent []byte
	return eachRow(ctx, tx, read, args{
		column(codes, func(c *pendingCode) string { return c.Domain }),
		column(codes, func(c *pendingCode) string { return c.Namespace }),
		column(codes, func(c *pendingCode) string { return c.Key }),
	}, args{&place, (*sql.RawBytes)(&recent)}, func() error { return use(&codes[place-1], string(recent)) })
}

func (postgres) writeCodes(ctx context.Context, tx *sql.Tx, changes []codeChange, _ *pace.Pacer) error {
	const rows = `
SELECT domain, namespace, code, people, automated, last_click, last_automated, due, substr($11::bytea, start, length)
FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[], $9::int[], $10::int[])
	AS changes (domain, namespace, code, people, automated, last_click, last_automated, due, start, length)`
	starts, lengths, recent := pack(changes, func(c *codeChange) []byte { return c.recent })
	_, err := tx.ExecContext(ctx, fmt.Sprintf(addToCodes, rows, "GREATEST", "LEAST"),
		column(changes, func(c *codeChange) string { return c.Domain }),
		column(changes, func(c *codeChange) string { return c.Namespace }),
		column(changes, func(c *codeChange) string { return c.Key }),
		column(changes, func(c *codeChange) int64 { return c.total.people }),
		column(changes, func(c *codeChange) int64 { return c.total.automated }),
		column(changes, func(c *codeChange) int64 { return c.total.lastClick }),
		column(changes, func(c *codeChange) int64 { return c.total.lastAutomated }),
		column(changes, func(c *codeChange) int64 { return c.due }),
		starts, lengths, recent)
	return err
}
