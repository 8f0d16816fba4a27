package stats

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

// Row is a number of clicks on one code that fall into one time bucket and have the same value in one
// dimension.
type Row struct {
	Code *Code
	// Time is when the last of the clicks was made.
	Time      time.Time
	Dimension Dimension
	Value     string
	Clicks    int64
}

// Batch is a set of rows that is added in one transaction, and only once however often it is sent.
type Batch struct {
	// Writer identifies the sending process. Sequence increases with each of its batches, and stays the
	// same when a batch is retried.
	Writer   string
	Sequence int64
	// Rows may be in any order, but take less room if those with the same Code and Time are adjacent.
	Rows []Row
}

// record is adjacent rows of a batch that have the same code and time.
type record struct {
	key    string
	time   int64
	counts counts
}

// scope is a namespace within a domain. Each journal entry has the clicks of only one, so that a
// namespace's counts can be erased with plain SQL.
type scope struct{ domain, namespace string }

func (s scope) compare(other scope) int {
	if s.domain != other.domain {
		return strings.Compare(s.domain, other.domain)
	}
	return strings.Compare(s.namespace, other.namespace)
}

// advanceWriter records a writer's latest sequence number. It changes no row if that batch was added
// before.
const advanceWriter = `
INSERT INTO shortlink_writers (writer, sequence, seen) VALUES ($1, $2, $3)
ON CONFLICT (writer) DO UPDATE SET sequence = excluded.sequence, seen = excluded.seen
WHERE shortlink_writers.sequence < excluded.sequence`

// entry is a row of the journal.
type entry struct {
	id string
	scope
	clicks []byte
}

// Add appends a batch to the journal and advances its writer, in one transaction. That touches no row of
// another writer, so replicas do not wait for each other.
func (d *database) Add(ctx context.Context, batch Batch, now time.Time) error {
	entries := entriesOf(batch)
	return d.write(ctx, "adding clicks", func(tx *sql.Tx) error {
		if advanced, err := changesRows(ctx, tx, advanceWriter, batch.Writer, batch.Sequence, now.Unix()); !advanced {
			return err
		}
		return d.dialect.insertEntries(ctx, tx, entries, now.Unix())
	})
}

var spareEncoders = sync.Pool{New: func() any { return &encoder{} }}

// entriesOf encodes a batch as one entry for each scope.
func entriesOf(batch Batch) []entry {
	var pacer pace.Pacer
	var list []count
	encoders := map[scope]*encoder{}
	for i, row := range batch.Rows {
		list = append(list, count{dimension: idOf(row.Dimension), value: row.Value, clicks: row.Clicks})
		if next := i + 1; next < len(batch.Rows) && batch.Rows[next].Code == row.Code && batch.Rows[next].Time.Equal(row.Time) {
			continue
		}
		s := scope{storable(row.Code.Domain), storable(row.Code.Namespace)}
		e := encoders[s]
		if e == nil {
			e = spareEncoders.Get().(*encoder)
			encoders[s] = e
		}
		e.record(record{key: storable(row.Code.Key), time: row.Time.Unix(), counts: normalize(list)})
		list = list[:0]
		pacer.Step()
	}
	var entries []entry
	for i, s := range slices.SortedFunc(maps.Keys(encoders), scope.compare) {
		entries = append(entries, entry{id: fmt.Sprintf("%s/%d/%d", batch.Writer, batch.Sequence, i), scope: s, clicks: encoders[s].finish(nil)})
		spareEncoders.Put(encoders[s])
	}
	return entries
}

// storable replaces control characters and invalid UTF-8. PostgreSQL cannot store some of those as text,
// and one such code would make every retry fail.
func storable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' {
			return utf8.RuneError
		}
		return r
	}, text)
}

// oldestEntry returns when the oldest entry of the journal was written, or the zero time if there is none.
func (d *database) oldestEntry(ctx context.Context) (oldest time.Time, err error) {
	err = d.run(ctx, "reading the journal", func() error {
		var written int64
		err := d.db.QueryRowContext(ctx, `SELECT COALESCE(MIN(written), 0) FROM shortlink_journal`).Scan(&written)
		oldest = timeOf(written)
		return err
	})
	return oldest, err
}
