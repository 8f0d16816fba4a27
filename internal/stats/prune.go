package stats

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

const (
	// maxListedCodes is how many due codes are looked for at a time.
	maxListedCodes = 20_000
	// codesPerPruning is how many codes one transaction prunes.
	codesPerPruning = 16
)

// Prune deletes the details that are too old for any period, and the records of writers that have been
// gone for a month. It works in short transactions, and can be interrupted at any point.
func (d *database) Prune(ctx context.Context, now time.Time) error {
	p := &pruning{now: now}
	if err := d.pruneCodes(ctx, p); err != nil {
		return err
	}
	if err := d.pruneLegacy(ctx, now); err != nil {
		return err
	}
	return errors.Join(p.unreadable, d.write(ctx, "deleting old writers", func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM shortlink_writers WHERE seen < $1`, windows[Month].from(now))
		return err
	}))
}

// pruning is the work of one process on the codes that are due.
type pruning struct {
	now     time.Time
	pacer   pace.Pacer
	arena   arena
	decoder decoder
	encoder encoder
	// unreadable describes a code that was skipped, so that it does not stop the pruning of others.
	unreadable error
}

func (d *database) pruneCodes(ctx context.Context, p *pruning) error {
	for {
		due, err := d.dueCodes(ctx, p.now)
		if err != nil {
			return err
		}
		for codes := range slices.Chunk(due, codesPerPruning) {
			if err := d.maintain(ctx, "pruning clicks", func(tx *sql.Tx) error { return p.step(ctx, tx, codes) }); err != nil {
				return err
			}
		}
		if len(due) < maxListedCodes || p.unreadable != nil {
			return nil
		}
	}
}

func (d *database) dueCodes(ctx context.Context, now time.Time) (due []Code, err error) {
	err = d.run(ctx, "looking for clicks to prune", func() error {
		var c Code
		var pacer pace.Pacer
		return eachRow(ctx, d.db, `SELECT domain, namespace, code FROM shortlink_codes WHERE due <= $1 LIMIT $2`, args{now.Unix(), maxListedCodes},
			args{&c.Domain, &c.Namespace, &c.Key}, func() error {
				due = append(due, c)
				pacer.Step()
				return nil
			})
	})
	return due, err
}

func (p *pruning) step(ctx context.Context, tx *sql.Tx, codes []Code) error {
	// This changes nothing, and takes the lock that every change to a code needs.
	if _, err := tx.ExecContext(ctx, `UPDATE shortlink_fold SET turn = turn`); err != nil {
		return err
	}
	for _, code := range codes {
		if err := p.pruneCode(ctx, tx, code); err != nil {
			return err
		}
		p.pacer.Step()
	}
	return nil
}

// pruneCode moves a code's recent buckets to its history, and ages that.
func (p *pruning) pruneCode(ctx context.Context, tx *sql.Tx, code Code) error {
	const (
		read = `
SELECT recent, history FROM shortlink_codes LEFT JOIN shortlink_histories USING (domain, namespace, code)
WHERE domain = $1 AND namespace = $2 AND code = $3 AND due <= $4`
		writeHistory = `
INSERT INTO shortlink_histories (domain, namespace, code, history) VALUES ($1, $2, $3, $4)
ON CONFLICT (domain, namespace, code) DO UPDATE SET history = excluded.history`
		emptyRecent = `UPDATE shortlink_codes SET recent = $4, due = $5 WHERE domain = $1 AND namespace = $2 AND code = $3`
	)
	var recent, history sql.NullString
	err := tx.QueryRowContext(ctx, read, code.Domain, code.Namespace, code.Key, p.now.Unix()).Scan(&recent, &history)
	if errors.Is(err, sql.ErrNoRows) {
		return nil // Another process has pruned or erased it.
	} else if err != nil {
		return err
	}
	p.arena.reset()
	var t timeline
	for _, blob := range []string{history.String, recent.String} {
		if t, err = p.decoder.addTimeline(t, blob, &p.arena); err != nil {
			p.unreadable = code.explain(err)
			return nil // Prune reports it when the other codes are done.
		}
	}
	t = p.arena.age(t, p.now)
	if _, err := tx.ExecContext(ctx, writeHistory, code.Domain, code.Namespace, code.Key, p.encoder.appendTimeline(nil, t)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, emptyRecent, code.Domain, code.Namespace, code.Key, p.encoder.appendTimeline(nil, nil), t.due())
	return err
}
