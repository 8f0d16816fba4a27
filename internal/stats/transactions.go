package stats

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
)

// run prepares the tables if necessary, and calls work. doing describes the work, for an error.
func (d *database) run(ctx context.Context, doing string, work func() error) error {
	if err := d.Migrate(ctx); err != nil {
		d.reconnect()
		return err
	}
	err := work()
	if err == nil {
		return nil
	}
	if ctx.Err() == nil {
		d.migrated.Store(false) // The database may have been replaced by an empty one.
		d.reconnect()
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// reconnect closes the idle connections. After a failover they may lead to a server that has become a
// read-only standby. It still answers pings, so the pool would keep them for ever.
func (d *database) reconnect() {
	d.db.SetMaxIdleConns(0)
	d.db.SetMaxIdleConns(maxConnections)
}

// read runs work in a transaction that waits for no writer.
func (d *database) read(ctx context.Context, doing string, work func(*sql.Tx) error) error {
	return d.run(ctx, doing, func() error { return d.transact(ctx, &sql.TxOptions{ReadOnly: true}, work) })
}

// write runs work in a transaction that may write.
func (d *database) write(ctx context.Context, doing string, work func(*sql.Tx) error) error {
	return d.run(ctx, doing, func() error {
		select {
		case d.writers <- struct{}{}:
			defer func() { <-d.writers }()
		case <-ctx.Done():
			return ctx.Err()
		}
		return d.transact(ctx, nil, work)
	})
}

func (d *database) transact(ctx context.Context, options *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := d.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit
	if err := d.dialect.begin(ctx, tx); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// maintain is write for a transaction that folds or prunes.
func (d *database) maintain(ctx context.Context, doing string, work func(*sql.Tx) error) error {
	defer d.dialect.letOthersWrite()
	return d.write(ctx, doing, work)
}

// args are the parameters of a statement, or the variables that its columns are read into.
type args = []any

// querier is a *sql.DB or a *sql.Tx.
type querier interface {
	QueryContext(ctx context.Context, query string, params ...any) (*sql.Rows, error)
}

// eachRow reads each row of a query into columns, and then calls use.
func eachRow(ctx context.Context, q querier, query string, params, columns args, use func() error) error {
	rows, err := q.QueryContext(ctx, query, params...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := use(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// changesRows runs a statement, and reports whether it succeeded and changed any row.
func changesRows(ctx context.Context, tx *sql.Tx, statement string, params ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, statement, params...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0 && err == nil, err
}

// jsonArray returns the parameter that dialect.lookUp reads.
func jsonArray(texts []string) string {
	array, _ := json.Marshal(append([]string{}, texts...)) // cannot fail for strings
	return string(array)
}
