package stats

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

// sqlite runs a statement for each row. It works in this process, so it can then be paced between rows.
type sqlite struct{}

func (sqlite) newMigrator(db *sql.DB, files fs.FS, options ...goose.ProviderOption) (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectSQLite3, db, files, options...)
}

func (sqlite) lookUp(query string) string {
	return fmt.Sprintf(query, "IN (SELECT value FROM json_each($1))")
}

func (sqlite) begin(context.Context, *sql.Tx) error { return nil }

// letOthersWrite leaves a gap for other processes, which can only poll for the write lock.
func (sqlite) letOthersWrite() { time.Sleep(5 * time.Millisecond) }

// eachPrepared prepares a statement, and calls use with it for each row.
func eachPrepared[Row any](ctx context.Context, tx *sql.Tx, statement string, rows []Row, use func(context.Context, *sql.Stmt, *Row) error) error {
	prepared, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	// A context that can be cancelled costs a goroutine for each statement. The transaction still ends with it.
	ctx = context.WithoutCancel(ctx)
	for i := range rows {
		if err := use(ctx, prepared, &rows[i]); err != nil {
			return err
		}
	}
	return nil
}

func (sqlite) insertEntries(ctx context.Context, tx *sql.Tx, entries []entry, written int64) error {
	const insert = `INSERT INTO shortlink_journal (id, domain, namespace, clicks, written) VALUES (?, ?, ?, ?, ?)`
	return eachPrepared(ctx, tx, insert, entries, func(ctx context.Context, s *sql.Stmt, e *entry) error {
		_, err := s.ExecContext(ctx, e.id, e.domain, e.namespace, e.clicks, written)
		return err
	})
}

func (sqlite) readRecent(ctx context.Context, tx *sql.Tx, codes []pendingCode, use func(*pendingCode, string) error) error {
	const read = `SELECT recent FROM shortlink_codes WHERE domain = ? AND namespace = ? AND code = ?`
	return eachPrepared(ctx, tx, read, codes, func(ctx context.Context, s *sql.Stmt, c *pendingCode) error {
		var recent string
		if err := s.QueryRowContext(ctx, c.Domain, c.Namespace, c.Key).Scan(&recent); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return use(c, recent)
	})
}

func (sqlite) writeCodes(ctx context.Context, tx *sql.Tx, changes []codeChange, pacer *pace.Pacer) error {
	write := fmt.Sprintf(addToCodes, "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "MAX", "MIN")
	return eachPrepared(ctx, tx, write, changes, func(ctx context.Context, s *sql.Stmt, c *codeChange) error {
		defer pacer.Step()
		_, err := s.ExecContext(ctx, c.Domain, c.Namespace, c.Key, c.total.people, c.total.automated, c.total.lastClick, c.total.lastAutomated, c.due, c.recent)
		return err
	})
}
