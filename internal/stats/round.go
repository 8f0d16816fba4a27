package stats

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

// A round folds a set of journal entries into the rows of their codes. It works in many short transactions,
// so that it never holds a lock for long. These rules make each click count exactly once, wherever the
// process stops:
//
//   - The entries are marked when the round begins, and deleted when it ends.
//   - The codes are taken in an order that depends only on the marked entries.
//   - The transaction that changes some codes also records the round's position in that order.
//   - Whoever finds marked entries resumes their round from that position, in a new turn.
//   - A transaction first checks that the turn is still its own.

const (
	// roundBytes and roundEntries limit a round, which is held in memory.
	roundBytes   = 16 << 20
	roundEntries = 5000
	// maxListedEntries limits how much of a long journal is divided into rounds at a time.
	maxListedEntries = 50_000
	// leaseDuration is how long others wait for a process that has stopped in the middle of a round.
	leaseDuration = 20 * time.Second
)

// errNotHolder means that another process folds, or that the round was interrupted for an erasure.
var errNotHolder = errors.New("another process is folding the journal")

// position is how far a round has come: all scopes before this one, and codesDone of its codes.
type position struct {
	scope
	codesDone int
}

// round is a turn at the marked entries.
type round struct {
	turn    int64
	from    position
	entries []markedEntry // ordered by scope and ID
}

type markedEntry struct {
	id string
	scope
	clicks string
}

// planRounds divides the journal into rounds, and returns the IDs of each. It keeps the entries of a scope
// together, so a code that is in many of them is still written only once. The longer the journal, the
// cheaper each entry becomes, which lets a fold catch up.
func (d *database) planRounds(ctx context.Context) (rounds [][]string, err error) {
	const oldestEntries = `
SELECT id, size FROM (
	SELECT id, domain, namespace, written, length(clicks) AS size FROM shortlink_journal ORDER BY written LIMIT $1) AS oldest
ORDER BY domain, namespace, written`
	err = d.run(ctx, "reading the journal", func() error {
		var id string
		var size, total int
		return eachRow(ctx, d.db, oldestEntries, args{maxListedEntries}, args{&id, &size}, func() error {
			if total += size; len(rounds) == 0 || total > roundBytes || len(rounds[len(rounds)-1]) == roundEntries {
				rounds, total = append(rounds, nil), size
			}
			rounds[len(rounds)-1] = append(rounds[len(rounds)-1], id)
			return nil
		})
	})
	return rounds, err
}

// beginRound takes the lease for holder, and begins a round of the entries with the given IDs. If an earlier
// round is unfinished, it resumes that one instead.
func (d *database) beginRound(ctx context.Context, holder string, ids []string, now time.Time) (r round, resumed bool, err error) {
	const takeTurn = `
UPDATE shortlink_fold SET holder = $1, expires = $2, turn = turn + 1 WHERE holder = $1 OR expires <= $3
RETURNING turn, domain, namespace, codes_done`
	held := false
	err = d.maintain(ctx, "beginning to fold clicks", func(tx *sql.Tx) error {
		err := eachRow(ctx, tx, takeTurn, args{holder, now.Add(leaseDuration).Unix(), now.Unix()},
			args{&r.turn, &r.from.domain, &r.from.namespace, &r.from.codesDone}, func() error { held = true; return nil })
		if !held || err != nil {
			return err
		}
		if err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM shortlink_journal WHERE folding = 1)`).Scan(&resumed); resumed || err != nil {
			return err
		}
		// A position is left over if the rest of its round was erased.
		r.from = position{}
		if _, err := tx.ExecContext(ctx, resetPosition); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE shortlink_journal SET folding = 1 WHERE id IN (`+d.dialect.lookUp(`SELECT id FROM shortlink_journal WHERE id %s`)+`)`, jsonArray(ids))
		return err
	})
	if err == nil && !held {
		err = errNotHolder
	}
	if err == nil {
		r.entries, err = d.markedEntries(ctx)
	}
	return r, resumed, err
}

const resetPosition = `UPDATE shortlink_fold SET domain = '', namespace = '', codes_done = 0`

func (d *database) markedEntries(ctx context.Context) (entries []markedEntry, err error) {
	err = d.run(ctx, "reading the journal", func() error {
		var e markedEntry
		var clicks sql.RawBytes
		var pacer pace.Pacer
		return eachRow(ctx, d.db, `SELECT id, domain, namespace, clicks FROM shortlink_journal WHERE folding = 1`, nil,
			args{&e.id, &e.domain, &e.namespace, &clicks}, func() error {
				e.clicks = string(clicks)
				entries = append(entries, e)
				pacer.Step()
				return nil
			})
	})
	// The database's own order would depend on its locale.
	slices.SortFunc(entries, func(a, b markedEntry) int { return cmp.Or(a.compare(b.scope), strings.Compare(a.id, b.id)) })
	return entries, err
}

// advance calls work in a transaction that moves the round to a position, if the turn is still the round's.
func (d *database) advance(ctx context.Context, r *round, to position, now time.Time, work func(*sql.Tx) error) error {
	const move = `UPDATE shortlink_fold SET domain = $1, namespace = $2, codes_done = $3, expires = $4 WHERE turn = $5`
	held := false
	err := d.maintain(ctx, "folding clicks", func(tx *sql.Tx) (err error) {
		if held, err = changesRows(ctx, tx, move, to.domain, to.namespace, to.codesDone, now.Add(leaseDuration).Unix(), r.turn); !held {
			return err
		}
		return work(tx)
	})
	if err == nil && !held {
		return errNotHolder
	}
	return err
}

// endRound deletes the round's entries.
func (d *database) endRound(ctx context.Context, r *round, now time.Time) error {
	return d.advance(ctx, r, position{}, now, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM shortlink_journal WHERE folding = 1`)
		return err
	})
}

// keepLease sets the end of holder's lease, if it still has it.
func (d *database) keepLease(ctx context.Context, holder string, until time.Time) error {
	return d.maintain(ctx, "changing the lease for folding", func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE shortlink_fold SET expires = $1 WHERE holder = $2`, until.Unix(), holder)
		return err
	})
}
